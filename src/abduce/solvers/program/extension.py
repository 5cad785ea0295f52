"""A program with a user's own variables and rows, which only HiGHS can evaluate.

The search still presolves. With the user's variables at their most helpful values, the rows are
ordinary constraints of a relaxed problem; the first few binaries are tried both ways. Its optimum
bounds the true one. Probing keeps every description that reaches a level near that bound, without
any dominance, and HiGHS solves what is left. If nothing is there, the level falls.
"""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.packed.sets import every_level
from abduce.problem.linear import INFINITY, Candidate, Form, Inequality, LinearProblem
from abduce.problem.route import Route
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.program.completion import Extension, Row, blur, complete
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.presolve import ranges_reaching
from abduce.solvers.program.prover import Prover, resolves
from abduce.solvers.search.driver import search
from abduce.targets.weights import Weights, rational

_TRIED_BINARIES = 5
# The first step down, as a share of the objective's positive weight. Each next step doubles.
_FIRST_STEP = 0.002


def _inequality(row: Row, helps: list[float], size: int) -> Inequality | None:
    """The row with these terms for its own variables, or None if it then always holds."""
    weights, floor = np.zeros(size) if row.rows is None else row.rows, row.less(helps)
    terms = np.append(weights, list(row.flags.values()))
    if floor <= np.minimum(terms, 0).sum() - len(terms) * blur(terms):
        return None
    flags = {flag: rational(float(weight)) for flag, weight in row.flags.items()}
    constant = -Fraction(floor) + Fraction(blur(row.flags.values()))
    return Form(Weights.of(weights), flags, constant=constant).at_least_zero()


def _relaxed(
    problem: LinearProblem, rows: list[Row], lower: Floats, upper: Floats
) -> LinearProblem:
    own = (_inequality(row, row.helps(lower, upper), problem.context.rows) for row in rows)
    return problem.subject_to(*filter(None, own))


def _relaxations(problem: LinearProblem, extension: Extension) -> list[LinearProblem]:
    """Problems without the user's variables. Each feasible subgroup is feasible in one."""
    binary, rows = extension.binary, extension.rows
    linked = dict.fromkeys(v for row in rows if row.on_subgroup for v in row.own if binary[v])
    tried, relaxed = list(linked)[:_TRIED_BINARIES], []
    for values in product((0, 1), repeat=len(tried)):
        lower, upper = extension.lower.copy(), extension.upper.copy()
        lower[tried] = upper[tried] = values
        case = replace(extension, lower=lower, upper=upper).bounded()
        if (case.lower <= case.upper).all():
            relaxed.append(_relaxed(problem, case.rows, case.lower, case.upper))
    return relaxed


class _Extended:
    """The state of one solve: the subgroups seen and completed so far, and a bound."""

    def __init__(self, problem: LinearProblem, extension: Extension, control: Control) -> None:
        # A row without variables of the user's is an ordinary constraint, and is held exactly.
        plain = [row for row in extension.rows if not row.own]
        self.problem = _relaxed(problem, plain, extension.lower, extension.upper)
        self.extension = replace(extension, rows=[row for row in extension.rows if row.own])
        self.control, self.route = control, Route()
        self.completed: dict[bytes, Floats] = {}  # by description
        self.seen: list[Candidate] = []
        self.bound = problem.ceiling()

    def completes(self, levels: Ints, control: Control) -> bool:
        values = complete(self.extension, levels, self.problem.context.extent(levels), control)
        if values is not None:
            self.completed[levels.tobytes()] = values
        return values is not None

    def by_highs(self, choices: Choices, need: int) -> Answer:
        """HiGHS's best among the choices. If they hold all that reaches `need`, it is the best."""
        problem, rows = self.problem if need > 0 else self.problem.non_empty(), self.extension.rows
        if need > -INFINITY:
            problem = problem.subject_to(problem.reaching(need))
        program = Program(problem, choices, others=[r.rows for r in rows if r.rows is not None])
        nothing = np.zeros(problem.context.rows)
        parts = [program.linear(nothing if r.rows is None else r.rows, r.flags, 0) for r in rows]
        self.extension.add_to(program, parts)
        prover = Prover(program, self.control, None, lambda d: self.completes(d, self.control))
        answer = prover.solve(shortest=True)
        if answer.status == "optimal" and answer.bound < self.bound and not resolves(problem):
            # One more unit is lost on HiGHS as an objective, but is checked as a constraint.
            better = self.by_highs(choices, answer.bound + 1)
            if better.status != "infeasible":
                return replace(better, best=better.best or answer.best).after(answer.route)
        return answer

    def by_levels(self) -> Answer:
        problem, control = self.problem, self.control
        first, level = every_level(problem.context)
        cases = [(case, search(case, control)) for case in _relaxations(problem, self.extension)]
        self.route = Route(nodes=sum(found.route.nodes for _, found in cases))
        self.seen += [found.best for _, found in cases if found.best is not None]
        bounds = [found.bound for _, found in cases if found.status != "infeasible"]
        if not bounds:
            return Answer("infeasible", None, 0)
        self.bound = max(bounds)
        need = self.bound - problem.objective.tolerance
        step = int(problem.ceiling() * _FIRST_STEP) + 1
        while not control.stopped():
            probed = [
                ranges_reaching(case, found.best, need, control, self.seen.append)
                for case, found in cases
                if found.best is not None and found.best.value >= need
            ]
            self.route = self.route.then(Route(nodes=sum(nodes for _, nodes in probed)))
            if control.stopped():
                break
            ranges = np.array([ranges for ranges, _ in probed])
            low, high = first[:-1] + ranges[:, 0].min(axis=0), first[:-1] + ranges[:, 1].max(axis=0)
            choices = Choices.within(level, low, high)
            answer = self.by_highs(choices, need)
            if answer.status != "infeasible" or need == -INFINITY:
                route = replace(
                    answer.route, presolve=(problem.context.conditions, choices.conditions)
                )
                return replace(
                    answer, bound=min(self.bound, max(answer.bound, need - 1)), route=route
                )
            self.route = self.route.then(Route(highs_nodes=answer.route.highs_nodes))
            self.bound, need, step = need - 1, need - step, 2 * step
            need = need if need > problem.ceiling() - problem.objective.mass else -INFINITY
        return Answer(control.stopped() or "time_limit", None, self.bound)

    def salvage(self, answer: Answer) -> Answer:
        """A stopped solve's answer, with the best of what the search saw that can be completed."""
        problem, grace = self.problem, self.control.with_grace()
        seen = [*self.seen, problem.candidate(problem.context.nothing())]
        for found in sorted(filter(None, seen), key=lambda found: -found.value):
            if grace.stopped() or not problem.beats(found, answer.best):
                break
            if found.value <= answer.bound and self.completes(found.levels, grace):
                return conclude(answer.status, found, answer.bound, answer.route)
        return answer


def solve_extended(
    problem: LinearProblem, extension: Extension, control: Control
) -> tuple[Answer, Floats | None]:
    """The answer, and the values of the user's variables in it."""
    extension = extension.bounded()
    if (extension.lower > extension.upper).any():
        return Answer("infeasible", None, 0), None
    state = _Extended(problem, extension.sufficient(), control)
    if control.options.presolve:
        answer = state.by_levels().after(state.route)
    else:
        answer = state.by_highs(Choices.among(*every_level(problem.context)), -INFINITY)
    answer = answer if answer.proven else state.salvage(answer)
    best = answer.best
    return answer, None if best is None else state.completed[best.levels.tobytes()]
