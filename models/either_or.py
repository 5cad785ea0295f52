"""A disjunction in Pyomo: Dole voters who are young on average, or who seldom watch the news."""

from pathlib import Path

import pyomo.environ as pyo

import abduce

problem = abduce.read(Path(__file__).parents[1] / "instances" / "anes1996.toml", ivanov=None)
view = abduce.to_pyomo(problem)
model = view.model

# "mean(x) <= c" is "total(x) - c size() <= 0". Each big M is the most that its left side can be.
over_40 = view.expression(abduce.total("age") - 40 * abduce.size())
over_2_days = view.expression(abduce.total("tv_news_days") - 2 * abduce.size())
model.young = pyo.Var(domain=pyo.Binary)
model.either = pyo.Constraint(expr=over_40 <= 51 * problem.rows * (1 - model.young))
model.other = pyo.Constraint(expr=over_2_days <= 5 * problem.rows * model.young)

result = view.solve()
print(result)
