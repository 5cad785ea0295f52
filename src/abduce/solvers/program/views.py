"""The whole program under plain names, as Pyomo, PuLP and exported files show it."""

import errno
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from abduce.errors import InputError
from abduce.fca.conditions import Condition, name_condition
from abduce.fca.scales.catalogue import operators
from abduce.packed.sets import every_level
from abduce.problem.expressions import Expression, Term
from abduce.problem.linear import Flag, LinearProblem
from abduce.problem.problem import Problem
from abduce.solvers.program.completion import Extension, Row
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.highs import load, new_highs
from abduce.solvers.program.matrix import Linear, total
from abduce.solvers.program.scaling import FINE, scaled

# A row as a modelling library holds it: (variable, coefficient) pairs, and its two bounds.
Read = tuple[Iterable[tuple[Any, float]], float | None, float | None]


@dataclass(frozen=True)
class Declared:
    """What a modelling library says of one variable."""

    lower: float | None
    upper: float | None
    integer: bool


class Whole:
    """The program without any reduction: a variable for every condition and for every row."""

    def __init__(self, problem: Problem, linear: LinearProblem, price: Fraction) -> None:
        linear = linear.with_proper_sets(everywhere=True)
        self.problem, self.linear, self.price = problem, linear, price
        context = linear.context
        self.program = program = Program(
            linear.non_empty(), Choices.among(*every_level(context)), merge=False, both_sides=True
        )
        program.cost = (program.s, linear.objective.floats(), 0.0)
        if price and context.size:
            # The first condition is free: a flag that any condition raises pays it back.
            tops = enumerate(context.chains.top.tolist())
            first = program.flag(tuple((chain, 1, top) for chain, top in tops))
            each = float(price) / (problem.quality.value(1, 1) or 1)
            paid = [(-each, program.length), (-each, program.surcharge), (each, first)]
            program.cost = total([(1, program.cost), *paid])
        self.uses: dict[str, Linear] = {}
        for column in context.columns:
            self.uses[column.name] = program.flag(problem.binding.flag(Term("uses", column.name)))
            # A flag over several chains needs a variable, which cannot be added later.
            for operator in operators():
                if flag := problem.binding.flag(Term("uses", column.name, operator)):
                    program.flag(flag)
        self.places = [
            (chain, int(k)) for chain, free in program.choices.free.items() for k in free
        ]

    @cached_property
    def conditions(self) -> list[Condition]:
        """The condition of each x variable."""
        context, table = self.linear.context, self.problem.table
        return [name_condition(context, table, chain, k, k) for chain, k in self.places]

    @property
    def counts(self) -> dict[str, int]:
        """How many variables there are of each kind, in their order."""
        return {"x": len(self.places), "s": self.program.groups, "f": len(self.program.flags)}

    def names(self) -> list[str]:
        return [f"{kind}_{index}" for kind, count in self.counts.items() for index in range(count)]

    def rows(self) -> Iterator[tuple[list[int], list[float], float, float]]:
        rows = scaled(self.program, FINE).rows
        variables, values = rows.variables.tolist(), rows.values.tolist()
        heads = (part.tolist() for part in (rows.starts(), rows.lengths, rows.lower, rows.upper))
        for start, length, lower, upper in zip(*heads, strict=True):
            yield variables[start : start + length], values[start : start + length], lower, upper

    def express(self, expression: Expression) -> Linear:
        form = self.problem.binding.form(Expression.of(expression))
        if any(len(flag) > 1 and flag not in self.program.flags for flag in form.flags):
            raise InputError(
                "A view has no variable for has() of a set. Use it in Problem.subject_to before "
                "making the view, or write it with the x variables."
            )
        variables, values, constant = self.program.linear(
            form.rows.floats(), form.flags, float(form.per_condition)
        )
        return variables[values != 0], values[values != 0], constant + float(form.constant)

    def extension(
        self, read: list[Read], ours: list[Any], declare: Any
    ) -> tuple[Extension, list[Any]]:
        """The user's rows and variables. `declare` describes a variable of the library."""
        tops, first_s = self.linear.context.chains.top, len(self.places)
        meaning: list[Flag | None] = [((c, k, int(tops[c])),) for c, k in self.places]
        meaning += [None] * self.program.groups + list(self.program.flags)
        # Variables overload ==, so they are told apart by name.
        index = {variable.name: place for place, variable in enumerate(ours)}
        own: dict[str, tuple[int, Any]] = {}
        for variable in ours:
            # A user who fixes or bounds one of our variables has added a constraint.
            bounds = declare(variable)
            if (bounds.lower or 0) > 0 or (bounds.upper is not None and bounds.upper < 1):
                read.append(([(variable, 1.0)], bounds.lower, bounds.upper))
        rows = []
        for pairs, lower, upper in read:
            flags: dict[Flag, float] = {}
            weights, others = np.zeros(self.program.groups), {}
            for variable, value in pairs:
                place = index.get(variable.name)
                if not np.isfinite(value):
                    raise InputError(f"A constraint gives {variable.name} the coefficient {value}.")
                if not value:
                    continue
                if place is None:
                    others[own.setdefault(variable.name, (len(own), variable))[0]] = float(value)
                elif (flag := meaning[place]) is None:
                    weights[place - first_s] = value
                elif flag:
                    flags[flag] = flags.get(flag, 0) + value
            for sign, bound in ((1, lower), (-1, upper)):
                if bound is not None and not sign * bound < np.inf:
                    raise InputError(f"A constraint has the bound {bound}, which nothing meets.")
                if bound is not None and np.isfinite(bound):
                    rows.append(
                        Row(
                            sign * weights if weights.any() else None,
                            {flag: sign * value for flag, value in flags.items()},
                            {place: sign * value for place, value in others.items()},
                            sign * float(bound),
                        )
                    )
        variables = [variable for _, variable in own.values()]
        declared: list[Declared] = [declare(variable) for variable in variables]
        lowest = np.array([-np.inf if d.lower is None else d.lower for d in declared], float)
        highest = np.array([np.inf if d.upper is None else d.upper for d in declared], float)
        return Extension(
            rows, lowest, highest, np.array([d.integer for d in declared], bool)
        ), variables

    def write(self, path: str) -> None:
        """As MPS or LP, by the path's ending."""
        highs = load(self.program, scaled(self.program, FINE), new_highs())
        for place, name in enumerate(self.names()):
            highs.passColName(place, name)
        failed = highs.writeModel(path).name == "kError"
        # HiGHS does not notice a write that fails, so the file must show its last line.
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 16))
            if failed or file.read().splitlines()[-1:] not in ([b"end"], [b"ENDATA"]):
                raise OSError(errno.EIO, "it was cut short, as on a full disk")


def odd_domain(name: str) -> InputError:
    return InputError(
        f"The variable {name} must range over an interval, or over all its whole numbers. Write "
        "any other domain with binary variables and linear constraints."
    )


CHANGED_OBJECTIVE = (
    "The model's objective was changed. Set an objective with Problem.maximize before making the "
    "view; the view takes further variables and constraints."
)
