"""The program as a PuLP problem, and the way back for what a user adds to it."""

from typing import Any

import pulp

from abduce.errors import InputError
from abduce.solvers.program.matrix import Linear
from abduce.solvers.program.views import CHANGED_OBJECTIVE, Declared, Read, Whole, odd_domain


class PulpModel:
    def __init__(self, whole: Whole, closure: bool) -> None:
        self.model = model = pulp.LpProblem("abduce", pulp.LpMaximize)
        self.variables = [
            model.add_variable(name, 0, 1, "Continuous" if name[0] == "s" else "Integer")
            for name in whole.names()
        ]
        model += self.express(whole.program.cost), "objective"
        self._objective = self._read_objective()
        self._closure = 0
        for variables, values, lower, upper in whole.rows() if closure else ():
            if variables:
                row = self._sum(variables, values)
                model += row <= upper if lower == -float("inf") else row >= lower
                self._closure += 1

    def _sum(self, variables: list[int], values: list[float]) -> Any:
        pairs = zip(variables, values, strict=True)
        return pulp.lpSum([value * self.variables[place] for place, value in pairs])

    def express(self, linear: Linear) -> Any:
        return self._sum(linear[0].tolist(), linear[1].tolist()) + linear[2]

    def _read_objective(self) -> tuple[Any, dict[str, float]]:
        return self.model.sense, {v.name: value for v, value in self.model.objective.items()}

    def added_rows(self) -> list[Read]:
        if self._read_objective() != self._objective:
            raise InputError(CHANGED_OBJECTIVE)
        model = self.model
        if model.has_sos() if hasattr(model, "has_sos") else model.sos1 or model.sos2:
            raise InputError("Write special ordered sets as linear constraints.")
        rows = list(self.model.constraints())[self._closure :]
        # Variables are told apart by name from here on, and PuLP lets two share one.
        known = {variable.name: hash(variable) for variable in self.variables}
        for variable, _ in (term for row in rows for term in row.items()):
            if known.setdefault(variable.name, hash(variable)) != hash(variable):
                raise InputError(
                    f"Two variables are named {variable.name!r}. Give yours a name of its own; "
                    "the view's are x_0, s_0, f_0 and so on."
                )
        return [(row.items(), row.getLb(), row.getUb()) for row in rows]

    @staticmethod
    def declare(variable: Any) -> Declared:
        if variable.cat not in ("Continuous", "Integer", "Binary"):
            raise odd_domain(variable.name)
        return Declared(variable.lowBound, variable.upBound, variable.cat != "Continuous")

    @staticmethod
    def assign(variable: Any, value: float) -> None:
        variable.varValue = value
