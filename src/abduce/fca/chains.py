"""Chains of nested conditions: all that kernels know of a context.

A *coding* puts each cell of a column into a bin. Each side of an ordered coding is a chain, and
== or != on one bin is a chain of one. At level 0 a chain imposes nothing; each further level keeps
a subset of the rows of the one before. A description is one level for each chain.
"""

from typing import NamedTuple

from abduce.arrays import CodeTable, Ints
from abduce.kernels.jit import step

ABOVE, AT_MOST, EQUAL, UNEQUAL = range(4)
OPERATORS = (">", "<=", "==", "!=")


class Chains(NamedTuple):
    """The chains of one coding and operator are adjacent."""

    codes: CodeTable  # [coding, row]: the bin, or -1 for a cell that no chain of the coding keeps
    bins: Ints  # [coding]: how many bins there are
    coding: Ints  # [chain]
    operator: Ints  # [chain]
    value: Ints  # [chain]: the bin that == or != names
    top: Ints  # [chain]: its tightest level


@step
def depth(operator: int, value: int, bins: int, code: int) -> int:
    """The tightest level of a chain that keeps a row with this code."""
    if code < 0:
        return 0
    if operator == ABOVE:
        return code
    if operator == AT_MOST:
        return bins - 1 - code
    return int((code == value) == (operator == EQUAL))
