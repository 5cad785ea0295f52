"""What every solver answers."""

from dataclasses import dataclass

from abduce.problem.linear import Candidate
from abduce.problem.solution import Status


@dataclass(frozen=True)
class Answer:
    """A solver's answer. Nothing feasible scores above `bound`, in the objective's units.

    Where a solver is asked only for what reaches some level, "infeasible" means that nothing does.
    """

    status: Status
    best: Candidate | None
    bound: int
    solver: str
    nodes: int = 0
    program: tuple[int, int] | None = None  # the rows and conditions that HiGHS got

    @property
    def proven(self) -> bool:
        return self.status in ("optimal", "infeasible")


def conclude(
    stopped: Status | None, best: Candidate | None, bound: int, solver: str, nodes: int = 0
) -> Answer:
    """The outcome of a solver that finished, or that was stopped with `bound` on what is left."""
    if best is not None:
        bound = max(bound, best.value) if stopped else best.value
    status = stopped or ("infeasible" if best is None else "optimal")
    return Answer(status, best, bound, solver, nodes)
