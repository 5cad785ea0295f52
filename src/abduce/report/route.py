"""What the search did and what HiGHS did, in words."""

from abduce.problem.solution import Solution
from abduce.report.blocks import counted


def route_words(solution: Solution) -> str:
    searched = f"The search closed the bound in {counted(solution.nodes, 'node')}"
    if solution.program is None:
        return f"{searched}." if solution.nodes else "Presolve closed the bound."
    size = f"{counted(solution.program[0], 'row')} and {counted(solution.program[1], 'condition')}"
    if solution.solver == "highs":
        return f"HiGHS closed the bound, on a program of {size}."
    if not solution.nodes:
        return f"Presolve closed the bound, and left HiGHS {size}."
    return f"{searched}, and HiGHS solved the remaining program of {size}."
