"""HiGHS on a program, with every answer checked against the data in integers."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import floor
from typing import Any

import highspy
import numpy as np

from abduce.arrays import Floats, Ints
from abduce.errors import InputError
from abduce.kernels.clock import now
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.problem.solution import Status
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Program
from abduce.solvers.program.matrix import Matrix
from abduce.solvers.program.scaling import COARSE, Precision, Scaled, scaled
from abduce.targets.weights import TOLERANCE

_OPTIONS = {
    "output_flag": False,
    # With more, HiGHS keeps threads that a forked process waits for in vain.
    "threads": 1,
    "mip_rel_gap": 0.0,
    # At the default of 1e-6, a binary that is almost 0 could shift a large weight by whole units.
    "mip_feasibility_tolerance": 1e-9,
    # The warm start is better than what this heuristic finds, and it costs most on small programs.
    "mip_heuristic_run_feasibility_jump": False,
}
# The largest absolute sum of an objective in which HiGHS's tolerances stay below one unit.
_RESOLUTION = 2**40
_FINISHED = ("kOptimal", "kInfeasible", "kModelEmpty")
# All but such small programs with mild coefficients run in a thread, which can be left behind.
_SMALL = 500
# With so few variables, presolving or watching would take longer than the solve.
_TINY = 64
# Making a HiGHS object takes as long as a small solve, so each thread keeps one for those.
_kept = threading.local()


class UnresolvedError(InputError):
    """Floating point supports neither "optimal" nor "infeasible"."""


@dataclass(frozen=True)
class Run:
    stopped: Status | None
    values: Floats | None
    bound: float
    nodes: int = 0


def resolves(problem: LinearProblem) -> bool:
    """Whether HiGHS tells objectives apart as finely as the problem's weights promise."""
    return not problem.objective.exact or problem.objective.mass <= _RESOLUTION


def new_highs() -> Any:
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    set_options(highs, _OPTIONS)
    return highs


def _failure(what: str) -> UnresolvedError:
    return UnresolvedError(
        f"HiGHS failed on {what}, most likely because the program's numbers span too many "
        "orders of magnitude. Rescale or cap the outliers, or use --solver search."
    )


def load(program: Matrix, model: Scaled, highs: Any) -> Any:
    """Put a program, as it was scaled, into a HiGHS object, and return that."""
    rows = model.rows
    status = highs.passModel(
        len(model.lower),
        len(rows.lengths),
        len(rows.values),
        highspy.MatrixFormat.kRowwise,
        highspy.ObjSense.kMaximize,
        program.cost[2],
        program.dense(program.cost) * model.units,
        model.lower,
        model.upper,
        rows.lower,
        rows.upper,
        rows.starts(),
        rows.variables,
        rows.values,
        model.integer.astype(np.int32),
    )
    # A mere warning means that HiGHS has changed the model.
    if status != highspy.HighsStatus.kOk:
        raise _failure("loading the program")
    return highs


def _start(highs: Any) -> None:
    if highs.run().name == "kError" and highs.getModelStatus().name == "kNotset":
        # The caller has used HiGHS in this thread, with a number of threads that is still set.
        highspy.Highs.resetThreadScheduler(False)
        highs.run()


def set_options(highs: Any, options: dict[str, Any]) -> None:
    for name, value in options.items():
        # HiGHS reports a bad option by its return value alone.
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise RuntimeError(f"HiGHS refused the option {name} = {value}.")


def run(
    program: Matrix,
    control: Control,
    start: Floats | None,
    gap: float,
    unit: float,
    relaxed: bool = False,
    precision: Precision = COARSE,
) -> Run:
    """Solve until the bound is within `gap`. Progress shows the objective times `unit`.

    If `relaxed`, no variable has to be whole.
    """
    model = scaled(program, precision)
    small = len(program.lower) <= _SMALL and (model.mild or precision is not COARSE)
    tiny = small and len(program.lower) <= _TINY
    # The kept object is put back only after a clean finish: it would remember an interrupt.
    highs = load(program, model, (small and vars(_kept).pop("highs", None)) or new_highs())
    seconds = max(control.deadline - now(), 1e-3)
    seed = control.options.seed % 2**31
    options = {"mip_abs_gap": gap, "time_limit": seconds, "random_seed": seed}
    set_options(
        highs, options | {"presolve": "off" if tiny else "choose", "solve_relaxation": relaxed}
    )
    if start is not None:
        # This comes last: any later change to the model would discard the start.
        solution = highspy.HighsSolution()
        solution.col_value = start / model.units
        highs.setSolution(solution)

    seen = [-np.inf, np.inf]

    def watch(event: Any) -> None:
        seen[:] = event.data_out.mip_primal_bound, event.data_out.mip_dual_bound
        if control.interrupt.is_set():
            event.interrupt()
        elif small:
            tell()

    def tell() -> None:
        if unit and np.isfinite(seen[1]):
            control.tell_gap(
                "HiGHS", seen[0] * unit if np.isfinite(seen[0]) else None, seen[1] * unit
            )
        else:
            control.tell("HiGHS", f"working on {len(program.lower):,} variables")

    if tiny:
        _start(highs)
    elif small:
        highs.cbMipInterrupt += watch
        try:
            _start(highs)
        finally:
            highs.cbMipInterrupt -= watch
    else:
        highs.cbMipInterrupt += watch
        worker = threading.Thread(target=_start, args=(highs,), daemon=True)
        worker.start()
        while worker.is_alive() and not control.stopped():
            worker.join(0.02)
            tell()
        # HiGHS looks at the clock and at its callbacks only between long steps.
        worker.join(1.0)
        if worker.is_alive():
            return Run(control.stopped() or "time_limit", None, np.inf)
    status, info = highs.getModelStatus().name, highs.getInfo()
    if status not in (*_FINISHED, "kTimeLimit", "kInterrupt"):
        raise _failure(f"the solve ({status})")
    solved = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value) * model.units if solved else None
    nodes = max(info.mip_node_count, 0)
    if status in _FINISHED:
        if small:
            _kept.highs = highs
        return Run(None, values, info.objective_function_value if solved else -np.inf, nodes)
    bound = info.mip_dual_bound if model.integer.any() else np.inf
    return Run(control.stopped() or "time_limit", values, bound, nodes)


class Prover:
    """Solves one program, first for the objective and then for the fewest conditions."""

    def __init__(
        self,
        program: Program,
        control: Control,
        best: Candidate | None,
        allows: Callable[[Ints], bool] = lambda _: True,
    ) -> None:
        """`allows` checks a description against the rows that the program's problem lacks."""
        self.allows = allows
        self.program, self.control, self.best = program, control, best
        self.values: Floats | None = None  # HiGHS's solution for `best`, if it found that
        self.nodes = 0

    def run(self, gap: float, unit: float) -> Run:
        answer = run(self.program, self.control, self.start(), gap, unit)
        self.nodes += answer.nodes
        return answer

    def start(self) -> Floats | None:
        if self.values is None and self.best is not None:
            return self.program.point(self.best.levels)
        return self.values

    def check(self, levels: Ints) -> Candidate | None:
        found = self.program.problem.candidate(levels)
        return found if found is not None and self.allows(levels) else None

    def maximise(self) -> Answer:
        program, problem = self.program, self.program.problem
        # The objective is a whole number of units, so a gap below one unit is no gap.
        weights = problem.objective
        resolved = weights.exact and resolves(problem)
        tolerance = 0 if resolved else max(weights.tolerance, weights.mass * TOLERANCE / 4)
        gap = (tolerance + 0.5) * program.scale
        unit = float(problem.objective.unit) / program.scale
        while True:
            answer = self.run(gap, unit)
            bound = floor(np.clip(answer.bound / program.scale + 0.5, -INFINITY, problem.ceiling()))
            if answer.values is not None:
                levels = program.levels(answer.values)
                found = self.check(levels)
                if found is not None and problem.beats(found, self.best):
                    self.best, self.values = found, answer.values
                if found is None and (stopped := self.control.stopped()):
                    answer = replace(answer, stopped=stopped)
                reached = problem.least(self.best, -INFINITY) + 2 * tolerance
                if bound > reached and not answer.stopped:
                    # The solution passed only within HiGHS's tolerances.
                    program.forbid(levels)
                    continue
            elif self.best is not None and not answer.stopped:
                raise _failure("a solution that holds on the data")
            return conclude(answer.stopped, self.best, bound, Route("highs"), weights.tolerance)

    def shorten(self) -> bool:
        """Find the fewest conditions that score as much as `best`. Returns whether it is proven."""
        program, problem, best = self.program, self.program.problem, self.best
        assert best is not None
        least = problem.least(best, -INFINITY)
        program.add_inequality(problem.reaching(least))
        variables, ones, fixed = program.length
        program.cost = variables, -ones, -fixed
        if len(program.lower) <= _TINY and not problem.constraints:
            # Mostly the relaxation already rules out one condition fewer, in a third of the time.
            with suppress(UnresolvedError):
                answer = run(program, self.control, None, 0.5, 0, relaxed=True)
                if not answer.stopped and -np.inf < answer.bound < 0.99 - best.length:
                    return True
        while True:
            try:
                answer = self.run(0.5, 0)
            except UnresolvedError:
                return False
            # What is no shorter would not be taken, and needs no check.
            if answer.values is not None and answer.bound > 0.5 - best.length:
                levels = program.levels(answer.values)
                found = self.check(levels)
                if found is None or found.value < least:
                    program.forbid(levels)
                    if answer.stopped or self.control.stopped():
                        return False
                    continue
                if found.length < best.length:
                    self.best, self.values = found, answer.values
            return answer.values is not None and not answer.stopped

    def solve(self, shortest: bool = False) -> Answer:
        given, outcome = self.best, self.maximise()
        counted = shortest or self.program.problem.max_conditions is not None
        if outcome.status == "optimal" and counted and self.best and self.best.length:
            outcome = replace(outcome, shortest=self.shorten(), best=self.best)
        size, improved = self.program.size, self.best is not given
        route = Route("highs", program=size, highs_nodes=self.nodes, improved=improved)
        return replace(outcome, route=route)
