"""The one way to HiGHS: a scaled program in, and a checked status out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import highspy
import numpy as np

from abduce.arrays import Floats, Mask
from abduce.errors import InputError
from abduce.kernels.clock import now
from abduce.problem.solution import Status
from abduce.solvers.control import Control
from abduce.solvers.program.matrix import Matrix
from abduce.solvers.program.scaling import COARSE, Precision, Scaled, scaled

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
_FINISHED = ("kOptimal", "kInfeasible", "kModelEmpty")
# All but such small programs with mild coefficients run in a thread, which can be left behind.
_SMALL = 500
# With so few variables, presolving or watching would take longer than the solve.
TINY = 64
# Making a HiGHS object takes as long as a small solve, so each thread keeps one for those.
_kept = threading.local()


class UnresolvedError(InputError):
    """Floating point supports neither "optimal" nor "infeasible"."""


class Basis(NamedTuple):
    """What is basic. HiGHS repairs one that does not quite fit its program."""

    variables: Mask
    rows: Mask


@dataclass(frozen=True)
class Run:
    stopped: Status | None
    values: Floats | None
    bound: float
    nodes: int = 0
    # Of a linear program that was solved from a basis. A dual is the gain as its row's bound rises.
    duals: Floats | None = None
    basis: Basis | None = None


def new_highs() -> Any:
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    set_options(highs, _OPTIONS)
    return highs


def failure(what: str) -> UnresolvedError:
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
        raise failure("loading the program")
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


def _watched(highs: Any, control: Control, unit: float, in_thread: bool) -> bool:
    """Run with progress, until a stop. Returns whether HiGHS has come back."""
    seen, raised = [-np.inf, np.inf], []
    variables = highs.getNumCol()

    def tell() -> None:
        if unit and np.isfinite(seen[1]):
            best = seen[0] * unit if np.isfinite(seen[0]) else None
            control.tell_gap("HiGHS", best, seen[1] * unit)
        else:
            control.tell("HiGHS", f"working on {variables:,} variables")

    @contextmanager
    def held_back() -> Iterator[None]:
        """HiGHS would swallow an exception, such as a second Ctrl-C, and report a failure."""
        try:
            yield
        except BaseException as error:
            raised.append(error)

    def watch(event: Any) -> None:
        with held_back():
            seen[:] = event.data_out.mip_primal_bound, event.data_out.mip_dual_bound
            if not in_thread:
                tell()
        if raised or control.interrupt.is_set():
            event.interrupt()

    highs.cbMipInterrupt += watch
    worker = threading.Thread(target=_start, args=(highs,), daemon=True)
    if in_thread:
        worker.start()
        with held_back():
            while worker.is_alive() and not control.stopped():
                worker.join(0.02)
                tell()
            # HiGHS looks at the clock and at its callbacks only between long steps.
            worker.join(1.0)
    else:
        _start(highs)
    if raised:
        raise raised[0]
    if worker.is_alive():
        return False
    highs.cbMipInterrupt -= watch
    return True


def _set_basis(highs: Any, basis: Basis) -> None:
    kinds, own = highspy.HighsBasisStatus, highspy.HighsBasis()
    statuses = kinds.kNonbasic, kinds.kBasic
    own.col_status = [statuses[basic] for basic in basis.variables.tolist()]
    own.row_status = [statuses[basic] for basic in basis.rows.tolist()]
    own.alien = True
    if highs.setBasis(own) == highspy.HighsStatus.kError:
        raise failure("loading a basis")


def _duals_and_basis(highs: Any, model: Scaled) -> tuple[Floats, Basis]:
    variables, rows = len(model.lower), len(model.rows.lengths)
    # Row r is listed as -1 - r.
    listed, basic = highs.getBasicVariables()[1], np.zeros(variables + rows, bool)
    basic[np.where(listed < 0, variables - 1 - listed, listed)] = True
    duals = np.array(highs.getSolution().row_dual) * model.factors
    return duals, Basis(basic[:variables], basic[variables:])


def run(
    program: Matrix,
    control: Control,
    start: Floats | None,
    gap: float,
    unit: float,
    relaxed: bool = False,
    precision: Precision = COARSE,
    *,
    basis: Basis | None = None,
) -> Run:
    """Solve until the bound is within `gap`. Progress shows the objective times `unit`.

    If `relaxed`, no variable has to be whole. A linear program may start from a `basis`.
    """
    model = scaled(program, precision)
    small = len(program.lower) <= _SMALL and (model.mild or precision is not COARSE)
    tiny = small and len(program.lower) <= TINY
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
    if basis is not None:
        _set_basis(highs, basis)

    if tiny:
        _start(highs)
    elif not _watched(highs, control, unit, in_thread=not small):
        return Run(control.stopped() or "time_limit", None, np.inf)
    status, info = highs.getModelStatus().name, highs.getInfo()
    if status not in (*_FINISHED, "kTimeLimit", "kInterrupt"):
        raise failure(f"the solve ({status})")
    solved = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value) * model.units if solved else None
    nodes = max(info.mip_node_count, 0)
    if status in _FINISHED:
        if small:
            _kept.highs = highs
        value = info.objective_function_value if solved else -np.inf
        if solved and basis is not None:
            return Run(None, values, value, nodes, *_duals_and_basis(highs, model))
        return Run(None, values, value, nodes)
    bound = info.mip_dual_bound if model.integer.any() else np.inf
    return Run(control.stopped() or "time_limit", values, bound, nodes)
