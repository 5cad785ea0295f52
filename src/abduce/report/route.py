"""What the search did and what HiGHS did, in words and as data."""

from typing import Any

from abduce.problem.route import Route
from abduce.problem.solution import Solution
from abduce.report.blocks import counted


def _size(program: tuple[int, int]) -> str:
    return f"a program of {counted(program[0], 'row')} and {counted(program[1], 'condition')}"


def _bound_words(route: Route, found: bool) -> str:
    nodes = counted(route.nodes, "node")
    if route.program is None or route.solver == "search":
        text = f"The search closed the bound in {nodes}."
        fine = " The weights are too fine for a proof by HiGHS." * route.rechecked
        return (text if route.nodes else "Presolve closed the bound.") + fine
    text = f"HiGHS closed the bound, on {_size(route.program)}"
    text += "." if route.improved or not found else ", and only confirmed what it was given."
    if route.presolve is None or route.presolve[0] == route.presolve[1]:
        return text
    before, after = route.presolve
    return f"The search removed {before - after:,} of {before:,} conditions in {nodes}. {text}"


def route_words(solution: Solution) -> str:
    route = solution.route
    text = _bound_words(route, solution.best is not None)
    if route.shortening is None:
        return text
    size = _size(route.shortening)
    if route.saved:
        return f"{text} HiGHS saved {counted(route.saved, 'condition')}, on {size}."
    if all(subgroup.shortest and subgroup.conditions for subgroup in solution.subgroups):
        return f"{text} HiGHS confirmed that no description of these rows is shorter, on {size}."
    return text


def route_record(route: Route) -> dict[str, Any]:
    return {
        "presolve": route.presolve and dict(zip(("before", "after"), route.presolve, strict=True)),
        "highs": {
            "nodes": route.highs_nodes,
            "improved": route.improved,
            "conditions_saved": route.saved,
        },
    }
