"""One linear problem through the chosen route: warm start, narrow by search, solve with HiGHS."""

from dataclasses import replace

from abduce.packed.layout import Shelf, pack_problem
from abduce.packed.sets import every_level
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.presolve import presolve
from abduce.solvers.program.prover import Prover, resolves
from abduce.solvers.search.driver import FIRST_RUNS, search


def _by_highs(problem: LinearProblem, control: Control, need: int) -> Answer:
    if need > -INFINITY:
        problem = problem.subject_to(problem.reaching(need))
    if control.options.presolve:
        choices, best, route = presolve(problem, control)
    else:
        choices, route = Choices.among(*every_level(problem.context)), Route()
        best = warm_start(pack_problem(problem), None, need, FIRST_RUNS, control.options.seed)
    if stopped := control.stopped():
        return conclude(stopped, best, problem.ceiling(), route)
    answer = Prover(
        Program(problem.guarded(problem.least(best, need)), choices), control, best
    ).solve()
    if control.options.presolve and not choices.free:
        return replace(answer, route=route)
    return replace(answer, route=replace(answer.route, nodes=route.nodes, presolve=route.presolve))


def optimise(
    problem: LinearProblem,
    control: Control,
    best: Candidate | None = None,
    need: int = -INFINITY,
    shelf: Shelf | None = None,
) -> Answer:
    """The best subgroup that reaches `need`. `best` is a feasible one, if one is known."""
    options = control.options
    if options.solver != "highs" and options.presolve:
        return search(problem, control, best, need, shelf=shelf)
    if resolves(problem):
        return _by_highs(problem, control, need)
    # HiGHS cannot tell one unit from none here, so what it finds is only a start.
    rough = _by_highs(problem, control, -INFINITY)
    return search(problem, control, rough.best, need).after(replace(rough.route, rechecked=True))


def break_tie(problem: LinearProblem, answer: Answer, control: Control) -> Answer:
    """Where the search left a tie open, ask again under each shorter limit, which prunes more."""
    brief = control.tie_breaking(answer.effort)
    while not answer.shortest and answer.best and answer.effort and not control.stopped():
        shorter = replace(problem, max_conditions=answer.best.length - 1)
        tie = reaches(shorter, brief, answer.bound - problem.objective.tolerance)
        answer = replace(answer, route=answer.route.then(tie.route))
        if tie.best is None:
            return replace(answer, shortest=tie.proven)
        answer = replace(answer, best=tie.best, shortest=tie.best.length == 0)
    return answer


def reaches(
    problem: LinearProblem, control: Control, need: int, shelf: Shelf | None = None
) -> Answer:
    """Any subgroup that reaches `need`; "infeasible" proves that there is none."""
    return search(problem, control, need=need, first_will_do=True, runs=1, shelf=shelf)
