"""The textbook program in Pyomo:  python models/textbook_pyomo.py instances/groups.toml

s is the extent and t the intent. abduce's own program is a tightened form of this one.
"""

import sys

import pyomo.environ as pyo
from textbook_data import textbook_data

import abduce


def build(data):
    objects, attributes = range(len(data.weights)), range(len(data.attributes))
    m = pyo.ConcreteModel()
    s = m.s = pyo.Var(objects, domain=pyo.Binary)
    t = m.t = pyo.Var(attributes, domain=pyo.Binary)
    m.score = pyo.Objective(expr=sum(data.weights[i] * s[i] for i in objects), sense=pyo.maximize)
    m.rows = pyo.ConstraintList()
    for i, lacked in enumerate(data.lacked_by):
        # An object in the extent has the whole intent, and one that has it is in the extent.
        m.rows.add(len(lacked) * s[i] + sum(t[j] for j in lacked) <= len(lacked))
        m.rows.add(s[i] + sum(t[j] for j in lacked) >= 1)
    for j, lacking in enumerate(data.lacking):
        # The same for attributes. The second row closes the intent, so a length limit drops it.
        m.rows.add(len(lacking) * t[j] + sum(s[i] for i in lacking) <= len(lacking))
        if data.max_conditions is None:
            m.rows.add(t[j] + sum(s[i] for i in lacking) >= 1)
    if data.max_conditions is not None:
        m.rows.add(sum(t[j] for j in attributes) <= data.max_conditions)
    for weights, floor in data.floors:
        m.rows.add(sum(weights[i] * s[i] for i in objects) >= floor)
    m.rows.add(sum(s[i] for i in objects) >= data.min_size)
    return m


def solve(problem, time_limit=60):
    """The score and the intent, or None if the problem is infeasible."""
    data = textbook_data(problem)
    m = build(data)
    exact = {"mip_rel_gap": 0, "mip_abs_gap": 0, "time_limit": time_limit}
    results = pyo.SolverFactory("highs").solve(m, options=exact, load_solutions=False)
    if results.solver.termination_condition == pyo.TerminationCondition.maxTimeLimit:
        raise TimeoutError("HiGHS ran out of time.")
    if not pyo.check_optimal_termination(results):
        return None
    m.solutions.load_from(results)
    return m.score(), [name for j, name in enumerate(data.attributes) if m.t[j].value > 0.5]


if __name__ == "__main__":
    print(solve(abduce.read(sys.argv[1])))
