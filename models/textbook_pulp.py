"""The textbook program in PuLP:  python models/textbook_pulp.py instances/groups.toml

s is the extent and t the intent. abduce's own program is a tightened form of this one.
"""

import sys

import pulp
from pulp import lpSum
from textbook_data import textbook_data

import abduce


def build(data):
    m = pulp.LpProblem("subgroup", pulp.LpMaximize)
    s = [m.add_variable(f"s_{i}", cat="Binary") for i in range(len(data.weights))]
    t = [m.add_variable(f"t_{j}", cat="Binary") for j in range(len(data.attributes))]
    m += lpSum(w * s[i] for i, w in enumerate(data.weights))
    for i, lacked in enumerate(data.lacked_by):
        # An object in the extent has the whole intent, and one that has it is in the extent.
        if lacked:
            m += len(lacked) * s[i] + lpSum(t[j] for j in lacked) <= len(lacked)
        m += s[i] + lpSum(t[j] for j in lacked) >= 1
    for j, lacking in enumerate(data.lacking):
        # The same for attributes. The second row closes the intent, so a length limit drops it.
        if lacking:
            m += len(lacking) * t[j] + lpSum(s[i] for i in lacking) <= len(lacking)
        if data.max_conditions is None:
            m += t[j] + lpSum(s[i] for i in lacking) >= 1
    if data.max_conditions is not None:
        m += lpSum(t) <= data.max_conditions
    for weights, floor in data.floors:
        m += lpSum(w * s[i] for i, w in enumerate(weights)) >= floor
    m += lpSum(s) >= data.min_size
    return m, t


def solve(problem, time_limit=60):
    """The score and the intent, or None if the problem is infeasible."""
    data = textbook_data(problem)
    m, t = build(data)
    m.solve(pulp.HiGHS(msg=False, gapRel=0, gapAbs=0, timeLimit=time_limit))
    # PuLP 3.3 calls a time-out optimal, so ask HiGHS itself.
    status = m.solverModel.getModelStatus().name
    if status == "kInfeasible":
        return None
    if status != "kOptimal":
        raise TimeoutError("HiGHS ran out of time.")
    intent = [
        name for name, own in zip(data.attributes, t, strict=True) if (own.varValue or 0) > 0.5
    ]
    return pulp.value(m.objective), intent


if __name__ == "__main__":
    print(solve(abduce.read(sys.argv[1])))
