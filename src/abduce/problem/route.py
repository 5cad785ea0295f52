"""What the search did for a result, and what HiGHS did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Route:
    solver: str = "search"  # what closed the bound
    nodes: int = 0  # of the search, with its probes
    program: tuple[int, int] | None = None  # the rows and conditions that HiGHS got for the bound
    presolve: tuple[int, int] | None = None  # the conditions before and after
    highs_nodes: int = 0
    improved: bool = False  # whether HiGHS found a subgroup, or only confirmed the one it got
    rechecked: bool = False  # whether the weights were too fine for a proof by HiGHS
    shortening: tuple[int, int] | None = None  # its program for the shortest description
    saved: int = 0  # the conditions that it saved there

    def then(self, later: "Route") -> "Route":
        """With the work of a further solve. The sizes are those of the first that has any."""
        rechecked = self.rechecked or later.rechecked
        by_highs = "highs" in (self.solver, later.solver) and not rechecked
        return Route(
            "highs" if by_highs else "search",
            self.nodes + later.nodes,
            self.program or later.program,
            (self if self.program or not later.presolve else later).presolve,
            self.highs_nodes + later.highs_nodes,
            self.improved or later.improved,
            rechecked,
            self.shortening or later.shortening,
            self.saved + later.saved,
        )
