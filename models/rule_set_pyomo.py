"""The master program in Pyomo:  python models/rule_set_pyomo.py instances/xor.toml 4

It lists every rule first, so it is for small tables. abduce's own master starts with a few rules,
and lets the search find those that the duals ask for.
"""

import sys
from itertools import combinations

import pyomo.environ as pyo

import abduce


def every_rule(problem, budget):
    """For each conjunction of conditions, the rows that meet it."""
    crosses = problem.cross_table().reset_index(drop=True)
    return {
        names: set(crosses.index[crosses[list(names)].all(axis=1)])
        for length in range(min(budget, problem.max_conditions or budget) + 1)
        for names in combinations(crosses, length)
    }


def build(covers, lengths, positives, budget):
    rules = range(len(covers))
    m = pyo.ConcreteModel()
    z = m.z = pyo.Var(rules, domain=pyo.Binary)  # the rule is in the set
    u = m.u = pyo.Var(sorted(positives), domain=pyo.NonNegativeReals)  # the row is missed
    m.loss = pyo.Objective(
        expr=sum(u[i] for i in positives) + sum(len(covers[k] - positives) * z[k] for k in rules)
    )
    m.covered = pyo.Constraint(
        sorted(positives), rule=lambda _, i: u[i] + sum(z[k] for k in rules if i in covers[k]) >= 1
    )
    m.budget = pyo.Constraint(expr=sum(lengths[k] * z[k] for k in rules) <= budget)
    return m


def solve(problem, budget):
    """The least loss, and its rules."""
    if problem.constraints or problem.options.question.weights:
        raise ValueError("This program takes neither constraints nor case weights.")
    rules = every_rule(problem, budget)
    positives = {i for i, positive in enumerate(problem.target.labels) if positive}
    m = build(list(rules.values()), [len(names) for names in rules], positives, budget)
    pyo.assert_optimal_termination(pyo.SolverFactory("highs").solve(m, options={"mip_rel_gap": 0}))
    return m.loss(), [" and ".join(names) for k, names in enumerate(rules) if m.z[k].value > 0.5]


if __name__ == "__main__":
    print(solve(abduce.read(sys.argv[1]), int(sys.argv[2])))
