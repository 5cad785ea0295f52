"""The integer program: one sparse formulation for every route to HiGHS.

    x_k  binary      the description has condition k, or a tighter one of its chain
    s_g  in [0, 1]   the rows of group g, which no free condition tells apart, are in the subgroup
    f    binary      a flag on the description is raised

    x_k >= x_k+1                                  along each chain
    sum of x <= 1                                 over the values of a nominal column
    s_g + sum of the x that drop g <= 1           for each column side, if a form wants g
    s_g + sum of the x that drop g >= 1           over all sides, if a form does not want g
    <s, w_z> + terms on x and f >= c_z            each Ivanov floor or other constraint

A group that every form only wants, or only does not want, needs one of the two closure rows:
the objective and constraints push s_g against it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abduce import limits
from abduce.errors import InputError
from abduce.fca.context import EQUAL, Chains, depth
from abduce.fca.jit import Codes, Floats, Ints, Mask, kernel
from abduce.problem.levels import UNWANTED, WANTED, row_signs
from abduce.problem.linear import Flag, Inequality, LinearProblem, raised
from abduce.solvers.program.matrix import Linear, Matrix, total

# HiGHS's tolerances are absolute, so large weights are scaled down to these absolute sums.
_ROW_MASS, _OBJECTIVE_MASS = 2.0**20, 2.0**30


@dataclass(frozen=True)
class Choices:
    """What is left to decide: each chain is at its level in `base`, or at a `free` one."""

    base: Ints
    free: dict[int, Ints]

    @classmethod
    def within(cls, level: Ints, low: NDArray[Any], high: NDArray[Any]) -> "Choices":
        """From the loosest and tightest cut of each chain, as places in `level`."""
        chains = np.flatnonzero(low < high)
        return cls(level[low], {int(c): level[low[c] + 1 : high[c] + 1] for c in chains})

    @classmethod
    def among(cls, first: Ints, level: Ints) -> "Choices":
        return cls.within(level, first[:-1], first[1:] - 1)

    def including(self, levels: Ints) -> "Choices":
        """Widened so that this description is among the choices."""
        base, free = np.minimum(self.base, levels), dict(self.free)
        for chain in map(int, np.flatnonzero(levels != self.base)):
            free[chain] = np.unique([*free.get(chain, ()), self.base[chain], levels[chain]])[1:]
        return Choices(base, free)

    @property
    def conditions(self) -> int:
        return sum(map(len, self.free.values()))


@kernel
def _fill_droppers(
    chains: Chains, free: Ints, starts: Ints, levels: Ints, rows: Ints, out: Codes
) -> None:
    """out[row, f] = the loosest variable of the f-th free chain that drops the row, or -1."""
    for place, chain in enumerate(free):
        column, past = chains.column[chain], starts[place + 1]
        operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[column]
        for index, row in enumerate(rows):
            kept, low, high = (
                depth(operator, value, bins, chains.codes[column, row]),
                starts[place],
                past,
            )
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if levels[middle] <= kept else (low, middle)
            out[index, place] = low if low < past else -1


class Program(Matrix):
    """The program of a problem over some choices.

    With `every_row`, each row keeps a variable of its own, held from both sides. `others` are
    weights of further constraints, which the caller adds as `lower <= ...` rows.
    """

    def __init__(
        self,
        problem: LinearProblem,
        choices: Choices,
        *,
        every_row: bool = False,
        others: Sequence[Floats] = (),
    ) -> None:
        super().__init__()
        self.problem, self.choices = problem, choices
        self.flags: dict[Flag, int] = {}

        context = problem.context
        self.covered = np.flatnonzero(context.extent(choices.base))
        size = len(self.covered) * len(choices.free) + 2 * choices.conditions
        if size > limits.NONZEROS:
            raise InputError(
                f"The integer program would have up to {size:,} closure entries; the limit is "
                f"{limits.NONZEROS:,}. Use the default solver, or fewer conditions (--bins, "
                "--exclude)."
            )
        free = np.array(list(choices.free), np.int64)
        starts = np.cumsum([0, *map(len, choices.free.values())])
        x = self.add_variables(starts[-1], True)
        self.x = {chain: x[starts[n] : starts[n + 1]] for n, chain in enumerate(choices.free)}
        droppers = np.empty((len(self.covered), len(free) + 1), np.int32)
        droppers[:, -1] = np.arange(len(droppers)) if every_row else 0
        levels = np.concatenate([x[:0], *choices.free.values()])
        _fill_droppers(context.chains, free, starts, levels, self.covered, droppers)
        # As big-endian bytes, rows sort by the last column first, which keeps every_row in order.
        patterns = droppers[:, ::-1].astype(">i4").view(f"V{4 * droppers.shape[1]}").ravel()
        _, first, self.group = np.unique(patterns, return_index=True, return_inverse=True)
        self.groups, self.member = len(first), self.covered[first]
        self.s = self.add_variables(self.groups, False)

        forms = [problem.objective.whole, *(row.rows for row in problem.constraints), *others]
        signs = row_signs([self.merged(form) for form in forms])
        signs |= (WANTED | UNWANTED) * np.uint8(every_row)
        self._add_closure(free, starts, droppers[first, :-1], signs)
        for row in problem.constraints:
            self.add_inequality(row)
        if problem.max_conditions is not None:
            self.add_row(self.length(), -np.inf, problem.max_conditions)
        weights = self.merged(problem.objective.whole)
        self.scale = min(1.0, _OBJECTIVE_MASS / max(1.0, np.abs(weights).sum()))
        self.cost = (self.s, weights * self.scale, 0.0)

    @property
    def size(self) -> tuple[int, int]:
        return self.groups, self.choices.conditions

    def merged(self, weights: NDArray[Any]) -> Floats:
        return np.bincount(self.group, weights[self.covered], self.groups).astype(np.float64)

    def add_inequality(self, row: Inequality) -> None:
        variables, values, constant = self.linear(row.rows, row.flags, row.per_condition)
        # A weight that decides the row alone is cut to what does so, lest it drown the others.
        most = np.maximum(values, 0).sum()
        values = np.maximum(values, min(0, row.floor - constant - most) - 1)
        values = np.minimum(values, max(0, row.floor - constant - np.minimum(values, 0).sum()) + 1)
        mass = np.abs(values).sum()
        scale = min(1.0, _ROW_MASS / max(1.0, mass))
        # Sums are whole numbers, so half a unit of room admits nothing new. Where scaling makes
        # that invisible, the room is wider, and solutions are checked exactly afterwards.
        floor = np.clip(row.floor - constant, -mass - 1, mass + 1) * scale
        self.add_row((variables, values * scale, 0), floor - max(scale / 2, 1e-6), np.inf)

    def _add_closure(
        self, free: Ints, starts: Ints, droppers: Codes, signs: NDArray[np.uint8]
    ) -> None:
        chains, chain_of = self.problem.context.chains, np.repeat(free, np.diff(starts))
        steps = np.flatnonzero(chain_of[1:] == chain_of[:-1])
        own = np.arange(len(steps))
        self.add_rows(len(steps), 0, np.inf, (own, steps, 1), (own, steps + 1, -1))
        # The values of a nominal column exclude one another, so together they are one side.
        sides = np.where(
            chains.operator[free] == EQUAL, len(chains.top) + chains.column[free], free
        )
        _, side, sizes = np.unique(sides, return_inverse=True, return_counts=True)
        shared = sizes[side] > 1
        self.add_rows(
            int((sizes > 1).sum()),
            -np.inf,
            1,
            ((np.cumsum(sizes > 1) - 1)[side[shared]], starts[:-1][shared], 1),
        )
        groups, places = np.nonzero(droppers >= 0)
        x, wanted, unwanted = droppers[groups, places], signs & WANTED > 0, signs & UNWANTED > 0
        held = wanted[groups]
        pairs, rows = np.unique(groups[held] * len(sizes) + side[places[held]], return_inverse=True)
        forced = (np.arange(len(pairs)), self.s[pairs // max(1, len(sizes))], 1)
        self.add_rows(len(pairs), -np.inf, 1, forced, (rows, x[held], 1))
        held, row = unwanted[groups], np.cumsum(unwanted) - 1
        covering = (row[unwanted], self.s[unwanted], 1), (row[groups[held]], x[held], 1)
        self.add_rows(int(unwanted.sum()), 1, np.inf, *covering)

    def at_least(self, chain: int, level: int) -> Linear:
        """1 if the chain is at this level or a tighter one."""
        if level <= self.choices.base[chain] or chain not in self.x:
            return np.zeros(0, np.int64), np.zeros(0), float(level <= self.choices.base[chain])
        place = np.searchsorted(self.choices.free[chain], level)
        variables = self.x[chain][place : place + 1]
        return variables, np.ones(len(variables)), 0.0

    def length(self) -> Linear:
        first = [x[0] for chain, x in self.x.items() if not self.choices.base[chain]]
        return (
            np.array(first, np.int64),
            np.ones(len(first)),
            float(np.count_nonzero(self.choices.base)),
        )

    def flag(self, flag: Flag) -> Linear:
        parts = [
            total([(1, self.at_least(chain, low)), (-1, self.at_least(chain, high + 1))])
            for chain, low, high in flag
        ]
        if len(parts) == 1:
            return parts[0]
        if flag not in self.flags:
            self.flags[flag] = int(self.add_variables(1, True)[0])
            own = (np.array([self.flags[flag]]), np.ones(1), 0.0)
            for part in parts:
                self.add_row(total([(1, own), (-1, part)]), 0, np.inf)
            self.add_row(total([(1, own), *((-1, part) for part in parts)]), -np.inf, 0)
        return np.array([self.flags[flag]]), np.ones(1), 0.0

    def linear(self, rows: NDArray[Any], flags: Any, per_condition: float) -> Linear:
        """A form on the program's variables."""
        terms = [(float(weight), self.flag(flag)) for flag, weight in flags.items()]
        return total([(1, (self.s, self.merged(rows), 0)), (per_condition, self.length()), *terms])

    def levels(self, values: Floats) -> Ints:
        """The description in a solution. Binaries that are slightly off are rounded."""
        levels = self.choices.base.copy()
        for chain, x in self.x.items():
            if taken := np.count_nonzero(values[x] > 0.5):
                levels[chain] = self.choices.free[chain][taken - 1]
        return levels

    def point(self, levels: Ints) -> Floats:
        """The solution for a description."""
        values = np.zeros(len(self.lower))
        for chain, x in self.x.items():
            values[x] = self.choices.free[chain] <= levels[chain]
        extent: Mask = self.problem.context.extent(levels)
        values[self.s] = extent[self.member]
        for flag, variable in self.flags.items():
            values[variable] = raised(flag, levels)
        return values

    def forbid(self, levels: Ints) -> None:
        """Rule out one description."""
        variables = np.arange(self.choices.conditions)
        taken = self.point(levels)[variables]
        self.add_row((variables, 1 - 2 * taken, float(taken.sum())), 1, np.inf)
