"""One linear problem through the chosen route: warm start, narrow by search, solve with HiGHS."""

from dataclasses import replace

from abduce.packed.layout import pack_problem
from abduce.packed.sets import every_level
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.highs import Prover
from abduce.solvers.program.presolve import presolve
from abduce.solvers.search.driver import FIRST_RUNS, search


def _by_highs(problem: LinearProblem, control: Control, need: int) -> Answer:
    if need > -INFINITY:
        problem = problem.subject_to(problem.reaching(need))
    if control.options.presolve:
        choices, best = presolve(problem, control)
    else:
        choices = Choices.among(*every_level(problem.context))
        best = warm_start(pack_problem(problem), None, need, FIRST_RUNS, control.options.seed)
    if stopped := control.stopped():
        return Answer(stopped, best, problem.ceiling(), "search")
    outcome = Prover(
        Program(problem.guarded(problem.least(best, need)), choices), control, best
    ).solve()
    left_nothing = control.options.presolve and not choices.free
    return replace(outcome, solver="search") if left_nothing else outcome


def optimise(
    problem: LinearProblem, control: Control, best: Candidate | None = None, need: int = -INFINITY
) -> Answer:
    """The best subgroup that reaches `need`. `best` is a feasible one, if one is known."""
    options = control.options
    if options.solver == "highs" or not options.presolve:
        return _by_highs(problem, control, need)
    return search(problem, control, best, need)


def reaches(problem: LinearProblem, control: Control, need: int) -> Answer:
    """Any subgroup that reaches `need`; "infeasible" proves that there is none."""
    return search(problem, control, need=need, first_will_do=True, runs=1)
