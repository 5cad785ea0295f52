"""A problem as a task, with a first set: all that is done before the proof."""

from dataclasses import dataclass, replace

from abduce.discovery.prepare import Fit, prepare
from abduce.discovery.rules.greedy import within_budget
from abduce.discovery.rules.ruleset import classes_of, error_weights
from abduce.discovery.rules.sizing import MOST_CONDITIONS, Tally, sized
from abduce.discovery.rules.task import Rules, Task, conditions
from abduce.discovery.rules.work import Work
from abduce.problem.problem import Problem
from abduce.problem.solution import Status


@dataclass(frozen=True, eq=False)
class Draft:
    fit: Fit
    task: Task
    rules: Rules
    cost: float  # lower for the class that is simpler to describe
    stopped: Status | None = None  # why the choice of its size is unfinished


def _row_weight(problem: Problem, repeats: bool) -> float:
    """The weight that tells as much as one row. Uneven weights tell less than their number."""
    weights, cases = error_weights(problem).floats(), problem.binding.cases.floats()
    each = weights / (cases + (cases == 0)) if repeats else weights
    return float(each @ (weights / weights.sum()))


def draft(problem: Problem, work: Work, repeats: bool = False) -> Draft:
    """With `repeats`, a case weight says how often a row was seen."""
    fit, options = prepare(problem, work.control), problem.options.rules
    labels, budget = classes_of(problem), options.budget or MOST_CONDITIONS
    task = Task.of(fit.linear, labels, error_weights(problem), budget, options.pure)
    if not task.worth.size:
        return Draft(fit, replace(task, budget=options.budget or 0), (), 0.0)
    if options.budget:
        rules = min(within_budget(task, work), task.trivial, key=task.rank)
        return Draft(fit, task, rules, float(task.loss(rules) * task.unit))
    tally = Tally(task, _row_weight(problem, repeats) / float(task.unit))
    rules = sized(tally, work)
    task = replace(task, budget=conditions(rules))
    return Draft(fit, task, rules, tally.message(rules), work.stopped())
