"""The program as a Pyomo model, and the way back for what a user adds to it."""

from math import isfinite
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression
from pyomo.repn import generate_standard_repn

from abduce.errors import InputError
from abduce.solvers.program.matrix import Linear
from abduce.solvers.program.views import CHANGED_OBJECTIVE, Declared, Read, Whole, odd_domain
from abduce.targets.weights import rational


def _less(bound: float | None, constant: float) -> float | None:
    """The difference of two numbers as they were typed, which floats would blur."""
    if bound is None or not isfinite(bound - constant):
        return None if bound is None else bound - constant
    return float(rational(bound) - rational(constant))


class PyomoModel:
    def __init__(self, whole: Whole, closure: bool) -> None:
        self.model = model = pyo.ConcreteModel("abduce")
        self.variables: list[Any] = []
        for kind, count in whole.counts.items():
            block = pyo.Var(range(count), domain=pyo.UnitInterval if kind == "s" else pyo.Binary)
            model.add_component(kind, block)
            self.variables += block.values()
        model.uses = pyo.Expression(list(whole.uses), rule=lambda _, c: self.express(whole.uses[c]))
        self._objective = self.express(whole.program.cost)
        model.objective = pyo.Objective(expr=self._objective, sense=pyo.maximize)
        model.closure = pyo.ConstraintList()
        for variables, values, lower, upper in whole.rows() if closure else ():
            if variables:
                model.closure.add((lower, self._sum(variables, values, 0), upper))

    def _sum(self, variables: list[int], values: list[float], constant: float) -> Any:
        pairs = zip(variables, values, strict=True)
        terms = [MonomialTermExpression((value, self.variables[place])) for place, value in pairs]
        return LinearExpression([constant, *terms] if constant or not terms else terms)

    def express(self, linear: Linear) -> Any:
        return self._sum(linear[0].tolist(), linear[1].tolist(), linear[2])

    def added_rows(self) -> list[Read]:
        model = self.model
        objectives = list(model.component_data_objects(pyo.Objective, active=True))
        unchanged = len(objectives) == 1 and objectives[0].expr is self._objective
        if not unchanged or objectives[0].sense != pyo.maximize:
            raise InputError(CHANGED_OBJECTIVE)
        plain = (pyo.Var, pyo.Constraint, pyo.Objective, pyo.Expression, pyo.Param, pyo.Block)
        for kind in model.collect_ctypes(active=True) - {*plain, pyo.Set, pyo.RangeSet, pyo.Suffix}:
            if kind.__name__ not in ("SetOf", "BooleanVar"):
                raise InputError(
                    f"Transform the model's {kind.__name__} into linear constraints first."
                )
        rows: list[Read] = []
        for block in model.component_objects(pyo.Constraint, active=True):
            for row in () if block is model.closure else block.values():
                if not row.active:
                    continue
                form = generate_standard_repn(row.body, quadratic=False)
                if not form.is_linear():
                    raise InputError(f"The constraint {row.name} is not linear.")
                lower, upper = (_less(bound, form.constant) for bound in (row.lb, row.ub))
                rows.append((zip(form.linear_vars, form.linear_coefs, strict=True), lower, upper))
        return rows

    @staticmethod
    def declare(variable: Any) -> Declared:
        start, _, step = variable.domain.get_interval() or (None, None, None)
        if step not in (0, 1) or (step == 1 and (start or 0) % 1):
            raise odd_domain(variable.name)
        bounds = (variable.value,) * 2 if variable.fixed else variable.bounds
        return Declared(bounds[0], bounds[1], step == 1)

    @staticmethod
    def assign(variable: Any, value: float) -> None:
        variable.set_value(value, skip_validation=True)
