"""An absolute value in Pyomo: the subgroup's mix of ages must stay close to the sample's."""

from pathlib import Path

import pandas as pd
import pyomo.environ as pyo

import abduce

INSTANCES = Path(__file__).parents[1] / "instances"
MOST_DEVIATION = 0.08

problem = abduce.read(INSTANCES / "anes1996.toml", ivanov=None, max_conditions=3)
bands = pd.cut(pd.read_csv(INSTANCES / "anes1996.csv").age, [0, 35, 55, 120], labels=False)
view = abduce.to_pyomo(problem)
model = view.model

# deviation[b] is at least |people of band b in the subgroup - those expected at its size|.
model.deviation = pyo.Var(range(3), domain=pyo.NonNegativeReals, bounds=(0, problem.rows))
model.bands = pyo.ConstraintList()
for band in range(3):
    member = bands == band
    surplus = view.expression(abduce.count(member) - member.mean() * abduce.size())
    model.bands.add(model.deviation[band] >= surplus)
    model.bands.add(model.deviation[band] >= -surplus)
allowed = view.expression(MOST_DEVIATION * abduce.size())
model.balance = pyo.Constraint(expr=sum(model.deviation.values()) <= allowed)

result = view.solve()
print(result)
