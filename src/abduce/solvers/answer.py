"""What every solver answers."""

from dataclasses import dataclass, field, replace

from abduce.problem.linear import Candidate
from abduce.problem.route import Route
from abduce.problem.solution import Status


@dataclass(frozen=True)
class Answer:
    """A solver's answer. Nothing feasible scores above `bound`, in the objective's units.

    Where a solver is asked only for what reaches some level, "infeasible" means that nothing does.
    """

    status: Status
    best: Candidate | None
    bound: int
    route: Route = field(default_factory=Route)
    shortest: bool = True  # False if the objective is proven, but a tie may have fewer conditions
    effort: int = 0  # of the search

    @property
    def proven(self) -> bool:
        return self.status in ("optimal", "infeasible")

    def after(self, earlier: Route) -> "Answer":
        """With the work that led up to it."""
        return replace(self, route=earlier.then(self.route))


def conclude(
    stopped: Status | None, best: Candidate | None, bound: int, route: Route, tolerance: int = 0
) -> Answer:
    """The answer of a solver that finished, or that was stopped with `bound` on what is left."""
    if best is None:
        return Answer(stopped or "infeasible", None, bound, route)
    if stopped and bound > best.value + tolerance:
        return Answer(stopped, best, bound, route)
    return Answer("optimal", best, best.value, route, shortest=not stopped)
