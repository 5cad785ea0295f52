"""Adding to a view, in whichever library it is."""

import pyomo.environ as pyo


def variable(view, name, lower=None, upper=None, whole=False):
    if not isinstance(view.model, pyo.ConcreteModel):
        return view.model.add_variable(name, lower, upper, "Integer" if whole else "Continuous")
    own = pyo.Var(domain=pyo.Integers if whole else pyo.Reals, bounds=(lower, upper))
    view.model.add_component(name, own)
    return own


def add_rows(view, *rows):
    for place, row in enumerate(rows):
        if isinstance(view.model, pyo.ConcreteModel):
            view.model.add_component(f"own_{place}", pyo.Constraint(expr=row))
        else:
            view.model += row
