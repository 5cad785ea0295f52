"""A problem's best rule set: a first set and its size, the proof, and the rules in words."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from abduce.discovery.rules.drafts import Draft, draft
from abduce.discovery.rules.forecast import expected_risk
from abduce.discovery.rules.proof import prove
from abduce.discovery.rules.ruleset import ExpectedRisk, Pricing, RuleSet
from abduce.discovery.rules.task import Rules, Task
from abduce.discovery.rules.work import Work
from abduce.discovery.subgroups import refuse_if_blurred
from abduce.fca.wording import plainest
from abduce.kernels.clock import now
from abduce.problem.problem import Problem
from abduce.problem.solution import Status, Subgroup
from abduce.solvers.control import Control
from abduce.solvers.shortest import shorten

# The effort for the proof when neither a budget nor a time limit is given: a second or two.
_RATION = 1.5e9


def _in_order(task: Task, rules: Rules) -> Rules:
    """Without rules that do nothing, and each next one the best addition to those before it."""
    for rule in sorted(rules, key=lambda rule: -rule.length):
        others = tuple(other for other in rules if other is not rule)
        rules = others if task.loss(others) <= task.loss(rules) else rules
    ordered: Rules = ()
    while left := [(*ordered, rule) for rule in rules if rule not in ordered]:
        ordered = min(left, key=task.rank)
    return ordered


def _subgroups(own: Draft, rules: Rules, status: Status, control: Control) -> tuple[Subgroup, ...]:
    """Each rule with its shortest description, checked on the data."""
    problem, linear, control = own.fit.problem, own.task.linear, control.with_grace()
    found: list[Subgroup] = []
    earlier = np.zeros(problem.rows, bool)
    for place, rule in enumerate(_in_order(own.task, rules)):
        if (checked := linear.candidate(rule.levels)) is None:
            raise RuntimeError("A rule does not hold on the data. Please report this.")
        short = shorten(linear, checked, control, by_highs=False)
        refuse_if_blurred(linear, problem.binding.cases, short.levels)
        levels = plainest(linear.context, short.levels, linear.candidate)
        subgroup = Subgroup(problem, levels, linear.leeway(levels)[0], 0, 0, status, short.proven)
        found.append(replace(subgroup, place=place, earlier=earlier))
        earlier = earlier | subgroup.mask
    return tuple(found)


def _finish(own: Draft, control: Control) -> RuleSet:
    options = own.fit.problem.options
    open_ended = options.rules.budget or options.solver.time_limit
    work = Work(control, inf if open_ended else _RATION)
    proof = prove(own.task, own.rules, work)
    status = own.fit.stopped or own.stopped or proof.status
    cut_short = work.spent >= work.allowance and not (own.stopped or control.stopped())
    return RuleSet(
        own.fit.problem,
        status,
        _subgroups(own, proof.rules, status, control),
        own.task.budget,
        float(proof.bound * own.task.unit),
        pricing=Pricing(proof.rounds, proof.columns, proof.listed, work.nodes),
        rationed=status != "optimal" and cut_short,
    )


def _with_forecast(found: RuleSet, expected: ExpectedRisk | None) -> RuleSet:
    """The folds may happen to beat the set's risk on its own rows, but new rows will not."""
    if expected is not None:
        risk = max(expected.risk, found.risk)
        expected = ExpectedRisk(risk, expected.low, expected.high + risk - expected.risk)
    return replace(found, expected=expected)


def best_rules(problem: Problem, control: Control, forecast: bool = True) -> RuleSet:
    started = now()
    own = draft(problem, Work(control.part(0.5)))
    expected = expected_risk(problem, control.part(0.25)) if forecast else None
    found = _with_forecast(_finish(own, control), expected)
    return replace(found, seconds=now() - started)


def simplest_rules(problems: Sequence[Problem], control: Control, repeats: bool) -> RuleSet:
    """The rule set of whichever of these problems is simplest to describe."""
    started, drafting = now(), control.part(0.6)
    drafts = [
        draft(problem, Work(drafting.part(1 / (len(problems) - place))), repeats)
        for place, problem in enumerate(problems)
    ]
    found = _finish(min(drafts, key=lambda own: own.cost), control)
    return replace(found, seconds=now() - started)
