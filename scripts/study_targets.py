"""For each kind of question: does the default answer name the planted columns, and does the default
test hold its level where nothing is planted?

The data are generated. The subgroup is `a > 0.5 and b == yes`. Every table also has a distraction
that is stronger than the subgroup: age with its proxy, a main effect, or censoring that varies.
Treatments and slopes have a large effect on everyone.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from measure import show
from scipy.special import expit

import abduce

PLANTED = {"a", "b"}


def covariates(rows, random):
    age = random.uniform(20, 80, rows)
    return pd.DataFrame(
        {
            "a": random.random(rows).round(3),
            "b": pd.Categorical.from_codes(random.integers(0, 2, rows), ["no", "yes"]),
            "age": age.round(),
            "proxy": (age + random.normal(0, 5, rows)).round(1),
            "income": random.lognormal(10, 0.7, rows).round(-2),
            "site": pd.Categorical.from_codes(random.integers(0, 4, rows), list("pqrs")),
            "c": random.normal(size=rows).round(2),
            "d": random.integers(0, 7, rows),
        }
    )


class Draw:
    """Covariates, and the outcomes that the questions put beside them."""

    def __init__(self, rows, planted, random):
        self.frame, self.random, self.rows = covariates(rows, random), random, rows
        self.inside = planted * ((self.frame.a > 0.5) & (self.frame.b == "yes")).to_numpy()
        self.age, self.c = (self.frame.age.to_numpy() - 50) / 17, self.frame.c.to_numpy()
        self.ageing = self.age + 0.5 * self.age**2
        self.corner = 1.5 * (self.age > 0) * (self.c > 0) + 0.3 * self.age

    def noise(self):
        return self.random.normal(size=self.rows)

    def coin(self, chance):
        return 1 * (self.random.random(self.rows) < chance)

    def times(self, log_hazard):
        """One site, and low values of c, are followed up for far less time."""
        time = self.random.exponential(np.exp(-log_hazard))
        end = self.random.exponential(np.where(self.frame.site == "p", 0.3, 3) * np.exp(self.c / 2))
        return {"y": np.minimum(time, end), "seen": 1 * (time <= end)}

    def trial(self, outcome):
        treated = self.coin(0.4)
        return outcome(treated) | {"t": treated}

    def observed(self, confounding, eligible=True):
        treated = self.coin(expit(confounding - 0.5) * eligible)
        return {"t": treated, "y": 2 * confounding + treated * (3 + self.inside) + self.noise()}

    def sloped(self, x, confounding):
        return {"x": x, "y": 2 * confounding + x * (3 + self.inside) + self.noise()}

    def classified(self):
        """The classes depend on age, and the errors do not."""
        truth = self.coin(expit(2 * self.age))
        return {"y": truth, "p": truth ^ self.coin(0.1 + 0.2 * self.inside)}

    def forecast(self):
        chance = 0.1 + 0.6 * expit(3 * self.age)
        return {"y": self.coin(chance + 0.2 * self.inside), "p": chance}


def audit(metric):
    return {"prediction": "p", "metric": metric}


TRIAL, SURVIVAL, AGE = {"treatment": "t"}, {"event": "seen"}, {"adjust": "age"}
OBSERVED = TRIAL | {"observational": True}
# For each question: its options, and its columns.
QUESTIONS = {
    "adjusted": (AGE, lambda d: {"y": 2 * d.ageing + 0.5 * d.inside + d.noise()}),
    "adjusted, 0/1": (AGE, lambda d: {"y": d.coin(expit(1.5 * d.age + d.inside - 0.5))}),
    "survival": (SURVIVAL, lambda d: d.times(0.6 * d.inside)),
    "survival, adjusted": (SURVIVAL | AGE, lambda d: d.times(d.ageing + 0.6 * d.inside)),
    "trial": (
        TRIAL,
        lambda d: d.trial(lambda t: {"y": 1.5 * d.age + t * (3 + 1.5 * d.inside) + d.noise()}),
    ),
    "trial, adjusted": (
        TRIAL | AGE,
        lambda d: d.trial(lambda t: {"y": 3 * d.ageing + t * (3 + d.inside) + d.noise()}),
    ),
    "trial, survival": (
        TRIAL | SURVIVAL,
        lambda d: d.trial(lambda t: d.times(0.7 * d.age + t * (d.inside - 1))),
    ),
    "observational": (OBSERVED, lambda d: d.observed(0.8 * d.ageing)),
    "observational, interacting": (
        OBSERVED,
        lambda d: d.observed(d.corner),
    ),
    "observational, some never treated": (OBSERVED, lambda d: d.observed(d.ageing / 2, d.c > -1)),
    "slope": ({"slope": "x"}, lambda d: d.sloped(d.ageing + 0.5 * d.noise(), d.ageing)),
    "slope, interacting": (
        {"slope": "x"},
        lambda d: d.sloped(d.corner + 0.5 * d.noise(), d.corner),
    ),
    "gap": ({"slope": "x"}, lambda d: d.sloped(d.coin(expit(d.ageing - 0.5)), d.ageing)),
    "error": (audit("error"), Draw.classified),
    "false-positive": (audit("false-positive"), Draw.classified),
    "squared": (
        audit("squared"),
        lambda d: {"y": 3 * d.age + (1 + 0.5 * d.inside) * d.noise(), "p": 3 * d.age},
    ),
    "calibration": (audit("calibration"), Draw.forecast),
    "ranks": (
        {"ranks": True},
        lambda d: {"y": 1.5 * d.inside + d.random.standard_cauchy(d.rows)},
    ),
}


def table(question, rows, planted, number):
    """A table, and the options that ask the question of it."""
    draw = Draw(rows, planted, np.random.default_rng([number, planted]))
    options, columns = QUESTIONS[question]
    return draw.frame.assign(**columns(draw)), options | {"target": "y"}


def _problem(question, rows, planted, number):
    frame, options = table(question, rows, planted, number)
    return abduce.Problem.from_table(frame, threads=1, seed=number, **options)


def names_planted(question, rows, number):
    best = abduce.solve(_problem(question, rows, True, number)).best
    return {condition.column for condition in best.conditions} == PLANTED


def rejects(question, rows, number):
    problem = _problem(question, rows, False, number)
    # With 19 permutations, p <= 0.05 exactly when none reaches the observed value.
    quick = {"permutations": 19, "stop_after": 1} if problem.target.permutes_by_default else {}
    test = abduce.test(problem, **quick).test
    return (test.p_value or 1) <= 0.05 and not getattr(test, "stopped_early", False)


def _unless_refused(run, number):
    try:
        return run(number)
    except abduce.InputError:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000, help="of a table with a subgroup")
    parser.add_argument("--null-rows", type=int, default=2000, help="of a table without one")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--nulls", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=QUESTIONS, default=list(QUESTIONS))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    show("question", "names the planted columns", "rejects a true null at 5%", "tables refused")
    with ProcessPoolExecutor(arguments.workers) as pool:
        for question in arguments.only:
            studies = (
                (partial(names_planted, question, arguments.rows), arguments.runs),
                (partial(rejects, question, arguments.null_rows), arguments.nulls),
            )
            answers = [
                list(pool.map(partial(_unless_refused, run), range(count), chunksize=10))
                for run, count in studies
            ]
            counts = (f"{own.count(True)} of {len(own)}" for own in answers)
            show(question, *counts, sum(own.count(None) for own in answers))


if __name__ == "__main__":
    main()
