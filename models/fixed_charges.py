"""A budget with fixed charges in PuLP: each data source costs once, and each person a little."""

from pathlib import Path

import abduce

SOURCES = {
    "interview": (300, ["age", "education", "tv_news_days"]),
    "tax_records": (500, ["income"]),
    "census": (200, ["town_thousands"]),
}
PER_PERSON, BUDGET = 1, 900

problem = abduce.read(Path(__file__).parents[1] / "instances" / "anes1996.toml", ivanov=None)
view = abduce.to_pulp(problem)
model = view.model

cost = PER_PERSON * view.expression(abduce.size())
for source, (charge, columns) in SOURCES.items():
    bought = model.add_variable(source, cat="Binary")
    cost = cost + charge * bought
    for column in columns:
        model += view.uses[column] - bought <= 0
model += cost <= BUDGET

result = view.solve()
print(result)
