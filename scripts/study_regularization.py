"""Held-out score against training size, for each way to regularise.

Each sample trains on random rows and scores on all the others. Give instance files with
co-outcomes, or "rasch-holds" and "rasch-fails" for generated surveys.
"""

import argparse

import numpy as np
import pandas as pd
from measure import show

import abduce

ROWS, ITEMS = 6000, 5


def generated_survey(holds):
    """One trait drives all items; where the model fails, the co-outcomes mostly follow another."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, [60, 25, 7, 7, 5, 5, 3, 2], (ROWS, 8))).add_prefix("x")
    trait = 1.5 * ((frame.x0 > 25) & (frame.x2 > 1) & (frame.x4 < 4)) + random.normal(size=ROWS)
    other = trait if holds else 0.3 * trait + 1.5 * (frame.x1 > 12) + random.normal(size=ROWS) - 0.5

    def item(ability, difficulty):
        return random.random(ROWS) < 1 / (1 + np.exp(difficulty - ability))

    items = {f"z{n}": item(other, sigma) for n, sigma in enumerate(np.linspace(-0.5, 1.5, ITEMS))}
    return abduce.Problem.from_table(
        frame.assign(y=item(trait, 0.5), **items), target="y", co_outcomes=list(items)
    )


def methods(problem):
    names = problem.options.regularization.names
    return {
        "4 conditions": {"max_conditions": 4},
        "default": {},
        "Ivanov 50%": {"ivanov_sum": "50%"},
        "Tikhonov 1": {"tikhonov": dict.fromkeys(names, 1 / len(names))},
        "Rasch": {"rasch": True},
        "auto": {"regularize": "auto"},
    }


def held_out_scores(problem, size, sample):
    order = np.random.default_rng([size, sample]).permutation(problem.rows)
    training, held = problem.take(np.sort(order[:size])), problem.held_out(np.sort(order[size:]))
    for options in methods(problem).values():
        try:
            best = abduce.solve(training, solver="search", **options).best
        except abduce.InputError:
            best = None  # the Rasch model has no estimate on this sample
        yield np.nan if best is None else held.weights().to_numpy() @ best.rule.mask(held.table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--sizes", nargs="+", type=int, default=[150, 500, 2000])
    parser.add_argument("--samples", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.tables:
        generated = name in ("rasch-holds", "rasch-fails")
        problem = (
            generated_survey(name == "rasch-holds") if generated else abduce.read(name, ivanov=None)
        )
        show(name, *methods(problem), "auto against 4 conditions", "against the default")
        for size in (size for size in arguments.sizes if size < 0.8 * problem.rows):
            scores = pd.DataFrame(
                held_out_scores(problem, size, n) for n in range(arguments.samples)
            )
            gains = ((scores.iloc[:, -1] - scores[n]) / scores[n].mean() for n in (0, 1))
            cells = (f"{scores[n].mean():.3f} ± {scores[n].sem():.3f}" for n in scores)
            show(size, *cells, *(f"{gain.mean():+.1%} ± {gain.sem():.1%}" for gain in gains))


if __name__ == "__main__":
    main()
