"""A user's own variables and rows, and values of those variables that suit one subgroup."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import fsum

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.problem.linear import Flag, raised
from abduce.solvers.control import Control
from abduce.solvers.program.highs import UnresolvedError, run
from abduce.solvers.program.matrix import Linear, Matrix
from abduce.solvers.program.scaling import FINE, tightened

# Relative errors: of a decimal held as a float, and of a value that HiGHS worked out.
_TYPED, _SOLVED = 2.0**-50, 2.0**-42
_ROOM = 2.0**-25
_MOST_BRANCHES = 100


def blur(terms: Iterable[float] | Floats) -> float:
    """How far a sum of these floats can be from that of the numbers they stand for."""
    sizes = np.abs(np.fromiter(terms, float))
    return _TYPED * float(sizes[sizes != np.rint(sizes)].sum())


@dataclass(frozen=True)
class Row:
    """<s, rows> + the raised flags' weights + <own variables, own> >= floor."""

    rows: Floats | None
    flags: dict[Flag, float]
    own: dict[int, float]
    floor: float

    @property
    def on_subgroup(self) -> bool:
        return self.rows is not None or bool(self.flags)

    @property
    def harms(self) -> list[float]:
        """The negative terms on the subgroup."""
        terms = np.append([] if self.rows is None else self.rows, list(self.flags.values()))
        return list(terms[terms < 0].tolist())

    def less(self, terms: list[float]) -> float:
        """The floor that is left after these terms, with the benefit of the doubt."""
        return fsum([self.floor, *(-term for term in terms), -blur([self.floor, *terms])])

    def helps(self, lower: Floats, upper: Floats) -> list[float]:
        """The most that each of the user's variables can add within these bounds."""
        return [weight * (upper if weight > 0 else lower)[v] for v, weight in self.own.items()]

    def given(self, levels: Ints, extent: Mask) -> "Row":
        """What the row asks of the user's variables, for this subgroup."""
        terms = [weight for flag, weight in self.flags.items() if raised(flag, levels)]
        terms += [] if self.rows is None else self.rows[extent].tolist()
        return Row(None, {}, self.own, self.less(terms))


@dataclass(frozen=True)
class Extension:
    rows: list[Row]
    lower: Floats  # of the user's variables
    upper: Floats
    integer: Mask

    @property
    def binary(self) -> Mask:
        binary: Mask = self.integer & (self.lower == 0) & (self.upper == 1)
        return binary

    def bounded(self) -> "Extension":
        """With each row on one variable as a bound, and fixed variables as constants."""
        lower, upper, rows = self.lower.copy(), self.upper.copy(), []
        for row in self.rows:
            free = {v: weight for v, weight in row.own.items() if lower[v] != upper[v]}
            fixed = [weight * lower[v] for v, weight in row.own.items() if v not in free]
            row = replace(row, own=free, floor=row.less(fixed)) if fixed else row
            if row.on_subgroup or len(free) != 1:
                rows.append(row)
                continue
            [(v, weight)] = free.items()
            edge = row.floor / weight
            if weight > 0:
                lower[v] = max(lower[v], edge)
            else:
                upper[v] = min(upper[v], edge)
        for v in np.flatnonzero(self.integer).tolist():
            lower[v] = np.ceil(lower[v] - blur([lower[v]]))
            upper[v] = np.floor(upper[v] + blur([upper[v]]))
        # Bounds that cross by a rounding error meet.
        for v in np.flatnonzero((lower > upper) & ~self.integer).tolist():
            if lower[v] - upper[v] <= _TYPED * abs(upper[v]):
                lower[v] = upper[v]
        narrower = Extension(rows, lower, upper, self.integer)
        newly_fixed = ((lower == upper) & (self.lower != self.upper)).any()
        return narrower.bounded() if newly_fixed else narrower

    def sufficient(self) -> "Extension":
        """With no variable larger than any row can need. That bounds what a big-M must cover."""
        needs = self.lower.copy()
        for row in self.rows:
            lacking = row.less([*row.helps(self.upper, self.lower), *row.harms])
            for v, weight in row.own.items():
                if weight > 0 and np.isfinite(self.lower[v]):
                    needs[v] = max(needs[v], self.lower[v] + 2 * lacking / weight)
        needs = np.where(self.integer, np.ceil(needs), needs)
        # A bound is set only where it leaves room, so that no sum has to hit it exactly.
        start = np.where(np.isfinite(self.lower), self.lower, 0)
        helpful = needs > start + 2.0**-20 * np.abs(start)
        return replace(self, upper=np.where(helpful, np.minimum(self.upper, needs), self.upper))

    def add_to(self, program: Matrix, parts: list[Linear]) -> Ints:
        """Add the rows, with these parts on the subgroup, and their variables. Returns those."""
        binary = np.append(np.ones(len(program.lower), bool), self.binary)
        own = program.add_variables(len(self.lower), self.integer, self.lower, self.upper)
        for row, part in zip(self.rows, parts, strict=True):
            values = program.dense(part)
            values[own[list(row.own)]] = list(row.own.values())
            [used] = values.nonzero()
            # Merging rows adds their weights up one by one, and each sum is rounded.
            noise = 0 if row.rows is None else len(row.rows) * blur(row.rows)
            floor = row.less([part[2]]) - noise - blur([*row.flags.values(), *row.own.values()])
            ends = program.lower[used], program.upper[used]
            weights, floor = tightened(values[used], floor, *ends, binary[used])
            program.add_row((used, weights, 0), floor, np.inf)
        return own

    def broken(self, values: Floats) -> list[Row]:
        """The rows that these values do not meet, if no row is on the subgroup."""
        inexact = ~self.integer * np.abs(values)

        def short(row: Row) -> bool:
            noise = sum(abs(weight) * inexact[v] for v, weight in row.own.items())
            return bool(row.less(row.helps(values, values)) > _SOLVED * noise)

        return [row for row in self.rows if short(row)]


def _guess(extension: Extension, control: Control) -> Floats | None:
    """Values that meet the rows as far as HiGHS can tell, or None if there are none."""
    if (extension.lower > extension.upper).any():
        return None
    if not any(row.own for row in extension.rows):
        values = np.clip(0.0, extension.lower, extension.upper)
        return None if extension.broken(values) else values
    program = Matrix()
    extension.add_to(program, [program.cost] * len(extension.rows))
    for precision in (FINE, FINE._replace(room=_ROOM)):
        answer = run(program, control, None, 0.5, 0, precision=precision)
        if answer.values is not None:
            values = np.where(extension.integer, np.rint(answer.values), answer.values)
            return np.clip(values, extension.lower, extension.upper)
    return None


def complete(extension: Extension, levels: Ints, extent: Mask, control: Control) -> Floats | None:
    """Values of the user's variables for this subgroup. None rules it out, unless time is up."""
    cases = [replace(extension, rows=[row.given(levels, extent) for row in extension.rows])]
    for _ in range(_MOST_BRANCHES):
        if not cases:
            return None
        case = cases.pop().bounded()
        values = _guess(case, control)
        if values is None:
            continue
        if not (broken := case.broken(values)):
            return values + 0.0
        # A whole variable that is slightly off can move a large weight, so it is fixed in turn.
        whole = [(abs(w), v) for row in broken for v, w in row.own.items() if case.integer[v]]
        if not whole:
            break
        v = max(whole)[1]
        for low, high in ((-np.inf, -1), (1, np.inf), (0, 0)):
            lower, upper = case.lower.copy(), case.upper.copy()
            lower[v], upper[v] = max(lower[v], values[v] + low), min(upper[v], values[v] + high)
            cases.append(replace(case, lower=lower, upper=upper))
    raise UnresolvedError(
        "Floating point cannot tell whether a subgroup meets your constraints, since their numbers "
        "span too many orders of magnitude. Bound your variables, and make big-M constants smaller."
    )
