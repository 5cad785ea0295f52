"""The integer program: one sparse formulation for every route to HiGHS.

    x_k  binary      the description has condition k, or a tighter one of its chain
    s_g  in [0, 1]   the rows of group g, which no free condition tells apart, are in the subgroup
    f    binary      a flag on the description is raised

    x_k >= x_k+1                                  along each chain
    sum of x <= 1                                 over the values of a nominal column
    x of a member <= x of its head                in a set of labels, whose head alone has a length
    s_g + sum of the x that drop g <= 1           for each column side, if a form wants g
    s_g + sum of the x that drop g >= 1           over all sides, if a form does not want g
    <s, w_z> + terms on x and f >= c_z            each Ivanov floor or other constraint

A group that every form only wants, or only does not want, needs one of the two closure rows:
the objective and constraints push s_g against it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abduce import limits
from abduce.arrays import Codes, Floats, Ints, Mask
from abduce.errors import InputError
from abduce.packed.levels import UNWANTED, WANTED, row_signs
from abduce.problem.linear import Flag, Inequality, LinearProblem, raised
from abduce.solvers.program.closure import closure_rows, fill_droppers
from abduce.solvers.program.matrix import Linear, Matrix, total
from abduce.solvers.program.scaling import tightened

# HiGHS's tolerances are absolute, so a large objective is scaled down to this absolute sum.
_OBJECTIVE_MASS = 2.0**30


@dataclass(frozen=True)
class Choices:
    """What is left to decide: each chain is at its level in `base`, or at a `free` one."""

    base: Ints
    free: dict[int, Ints]  # by ascending chain

    @classmethod
    def within(cls, level: Ints, low: NDArray[Any], high: NDArray[Any]) -> "Choices":
        """From the loosest and tightest cut of each chain, as places in `level`."""
        chains = (low < high).nonzero()[0].tolist()
        return cls(level[low], {c: level[low[c] + 1 : high[c] + 1] for c in chains})

    @classmethod
    def among(cls, first: Ints, level: Ints) -> "Choices":
        return cls.within(level, first[:-1], first[1:] - 1)

    def including(self, levels: Ints) -> "Choices":
        """Widened so that this description is among the choices."""
        base, free = np.minimum(self.base, levels), dict(self.free)
        for chain in map(int, np.flatnonzero(levels != self.base)):
            free[chain] = np.unique([*free.get(chain, ()), self.base[chain], levels[chain]])[1:]
        return Choices(base, dict(sorted(free.items())))

    @property
    def conditions(self) -> int:
        return sum(map(len, self.free.values()))


def _groups(droppers: Codes) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and each row's set."""
    if not droppers.size:
        return np.arange(min(1, len(droppers))), np.zeros(len(droppers), np.int64)
    patterns = droppers.view(f"V{droppers.strides[0]}").ravel()
    return np.unique(patterns, return_index=True, return_inverse=True)[1:]


class Program(Matrix):
    """The program of a problem over some choices.

    Without `merge`, each row keeps a variable of its own. With `both_sides`, every s gets both
    closure rows. `others` are weights of further constraints, which the caller adds as
    `lower <= ...` rows.
    """

    def __init__(
        self,
        problem: LinearProblem,
        choices: Choices,
        *,
        merge: bool = True,
        both_sides: bool = False,
        others: Sequence[Floats] = (),
    ) -> None:
        self.problem, self.choices = problem, choices
        self.flags: dict[Flag, int] = {}

        context = problem.context
        self.covered = context.extent(choices.base).nonzero()[0]
        size = len(self.covered) * len(choices.free) + 2 * choices.conditions
        if size > limits.NONZEROS:
            raise InputError(
                f"The integer program would have up to {size:,} closure entries; the limit is "
                f"{limits.NONZEROS:,}. Use the default solver, or fewer conditions (--bins, "
                "--exclude)."
            )
        free = np.array(list(choices.free), np.int64)
        starts = [0, *accumulate(map(len, choices.free.values()))]
        x, bounds = np.arange(starts[-1]), np.array(starts)
        self.x = {chain: x[starts[n] : starts[n + 1]] for n, chain in enumerate(choices.free)}
        self._levels = np.concatenate([x[:0], *choices.free.values()])
        self._chains = free.repeat(bounds[1:] - bounds[:-1])
        droppers = np.empty((len(self.covered), len(free)), np.int32)
        fill_droppers(context.chains, free, bounds, self._levels, self.covered, droppers)
        self.member, self.group = self.covered, np.arange(len(self.covered))
        if merge:
            first, self.group = _groups(droppers)
            self.member, droppers = self.covered[first], droppers[first]
        self.groups = len(self.member)
        super().__init__(len(x), self.groups)
        self.s = np.arange(len(x), len(x) + self.groups)

        self.length = self._per_chain(context.counts)
        self.surcharge = self._per_chain(context.surcharges)

        weights = self.merged(problem.objective.whole)
        forms = [*(row.rows for row in problem.constraints), *others]
        signs = row_signs(
            [np.sign(w).astype(np.int64) for w in (weights, *map(self.merged, forms))]
        )
        if both_sides:
            signs[:] = WANTED | UNWANTED
        self.blocks.append(closure_rows(context.chains, free, bounds, droppers, signs))
        for row in problem.constraints:
            self.add_inequality(row)
        self._add_sets()
        if problem.max_conditions is not None:
            self.add_row(self.length, -np.inf, problem.max_conditions)
        self.scale = min(1.0, _OBJECTIVE_MASS / max(1.0, np.abs(weights).sum()))
        self.cost = (self.s, weights * self.scale, 0.0)

    def _per_chain(self, values: NDArray[Any]) -> Linear:
        """The sum of these values over the chains in use."""
        base = self.choices.base
        unused = [chain for chain in self.x if values[chain] and not base[chain]]
        variables = np.array([self.x[chain][0] for chain in unused], np.int64)
        return variables, values[unused].astype(np.float64), float(values[base > 0].sum())

    def _add_sets(self) -> None:
        base = self.choices.base
        for head, own in self.problem.context.members.items():
            for member in range(own.start, own.stop):
                if not base[head] and (base[member] or member in self.x):
                    pair = [(1.0, self.at_least(head, 1)), (-1.0, self.at_least(member, 1))]
                    self.add_row(total(pair), 0, np.inf)
        if self.problem.surcharge and self.problem.context.members:
            self.add_row(self.surcharge, *self.problem.surcharge)

    @property
    def size(self) -> tuple[int, int]:
        return self.groups, self.choices.conditions

    def merged(self, weights: NDArray[Any]) -> Floats:
        return np.bincount(self.group, weights[self.covered], self.groups).astype(
            np.float64, copy=False
        )

    def add_inequality(self, row: Inequality) -> None:
        variables, values, constant = self.linear(row.rows, row.flags, row.per_condition)
        values, floor = self.dense((variables, values, 0)), row.floor - constant
        if max(np.abs(values).max(initial=0), abs(floor)) > 1:
            binary = (self.lower == 0) & (self.upper == 1)
            values, floor = tightened(values, floor, self.lower, self.upper, binary)
        # Sums are whole numbers, so half a unit of room admits nothing new.
        self.add_row((np.arange(len(values)), values, 0), floor - 0.5, np.inf)

    def at_least(self, chain: int, level: int) -> Linear:
        """1 if the chain is at this level or a tighter one."""
        if level <= self.choices.base[chain] or chain not in self.x:
            return np.zeros(0, np.int64), np.zeros(0), float(level <= self.choices.base[chain])
        place = np.searchsorted(self.choices.free[chain], level)
        variables = self.x[chain][place : place + 1]
        return variables, np.ones(len(variables)), 0.0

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
        on_rows = (self.s, self.merged(rows), 0.0)
        if not flags and not per_condition:
            return on_rows
        terms = [(float(weight), self.flag(flag)) for flag, weight in flags.items()]
        return total([(1, on_rows), (per_condition, self.length), *terms])

    def levels(self, values: Floats) -> Ints:
        """The description in a solution. Binaries that are slightly off are rounded."""
        levels, taken = self.choices.base.copy(), values[: len(self._levels)] > 0.5
        np.maximum.at(levels, self._chains[taken], self._levels[taken])
        return levels

    def point(self, levels: Ints) -> Floats:
        """The solution for a description."""
        values = np.zeros(len(self.lower))
        values[: len(self._levels)] = self._levels <= levels[self._chains]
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
