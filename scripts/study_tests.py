"""How often each test rejects at 5%: under its own null, and with a planted subgroup.

The data are generated. Each null is as hard as it allows: whatever it leaves free is dependent.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from measure import show

import abduce

# With 19 permutations, p <= 0.05 exactly when none reaches the observed value.
QUICK = {"permutations": 19, "stop_after": 1}
HELD_OUT, FLOOR = {"holdout": 0.5}, {"ivanov": {"z": "50%"}}
SURVEY, TRIAL, LOW = (
    {"weights": "d", "strata": "x3", "unit": "unit"},
    {"treatment": "t"},
    {"direction": "low"},
)


def rate(frame, inside, random):
    return random.random(len(frame)) < 0.25 + 0.45 * inside


def tied_to_z(frame, inside, random):
    return random.random(len(frame)) < 0.25 + 0.2 * frame.z + 0.45 * inside


def no_effect(frame, inside, random):
    return random.random(len(frame)) < 0.1 + 0.1 * frame.x2 + 0.7 * inside * frame.t


def skewed(frame, inside, random):
    return random.lognormal(0, 1, len(frame)) + 2 * inside


def unequal(frame, inside, random):
    return random.normal(size=len(frame)) * np.where(frame.x0 > 7, 4, 1) + 2 * inside


def skewed_unequal(frame, inside, random):
    return (random.exponential(size=len(frame)) - 1) * np.where(frame.x0 > 7, 3, 1) + 2 * inside


def rare_residual(frame, inside, random):
    """An event less its own chance, as when a model of credit default is audited."""
    chance = 1 / (1 + np.exp(10.65 - 0.0055 * frame.balance))
    return (random.random(len(frame)) < chance) - chance + 0.05 * inside


def equal_effect(frame, inside, random):
    return skewed_unequal(frame, 0, random) + frame.t * (1 + 3 * inside)


# Each has an outcome, a number of rows, and options.
SCHEMES = {
    "marginal": (rate, 120, QUICK),
    "joint": (tied_to_z, 120, QUICK | FLOOR | {"null": "joint"}),
    "target": (rate, 120, QUICK | {"null": "target", "tikhonov": {"z": 1}}),
    "conditional": (tied_to_z, 120, QUICK | FLOOR | {"null": "conditional"}),
    "treatment": (no_effect, 120, QUICK | TRIAL),
    "hold-out": (rate, 120, FLOOR | {"top": 2}),
    "hold-out, weights": (rate, 120, SURVEY),
    "hold-out, trial": (no_effect, 120, TRIAL),
    "hold-out, trial, skewed, unequal spread": (equal_effect, 240, TRIAL),
}
for outcome, rows in ((skewed, 120), (unequal, 120), (skewed_unequal, 240), (rare_residual, 2000)):
    for side in ({}, LOW):
        name = f"{outcome.__name__.replace('_', ' ')}, {side.get('direction', 'high')}"
        SCHEMES[f"permutations, {name}"] = outcome, rows, QUICK | side
        SCHEMES[f"hold-out, {name}"] = outcome, rows, HELD_OUT | side
        SCHEMES[f"hold-out, weights, {name}"] = outcome, rows, SURVEY | side


def data_set(scheme, planted, random):
    outcome, rows, options = SCHEMES[scheme]
    frame = pd.DataFrame(random.integers(0, [10, 5, 3, 2], (rows, 4))).add_prefix("x")
    frame = frame.assign(
        z=random.random(rows) < (0.5 if scheme == "joint" else 0.25 + 0.5 * (frame.x0 > 4)),
        t=random.random(rows) < 0.5,
        d=random.uniform(0.5, 2, rows) * (1 + frame.x2),
        unit=np.arange(rows) // 4,
    )
    if outcome is rare_residual:
        frame["balance"] = np.abs(random.normal(835, 484, rows)).round()
    sign = -1 if options.get("direction") == "low" else 1
    return frame.assign(
        y=outcome(frame, sign * planted * ((frame.x0 > 3) & (frame.x1 < 4)), random)
    )


def rejects(scheme, planted, number):
    frame = data_set(scheme, planted, np.random.default_rng([number, planted]))
    options = {"exclude": ["z", "t", "d", "unit"], "solver": "search", "threads": 1}
    options |= SCHEMES[scheme][2]
    try:
        problem = abduce.Problem.from_table(frame, target="y", seed=number, **options)
    except abduce.InputError:
        return np.nan  # about one trial in a thousand looks unbalanced, and is refused
    test = abduce.test(problem).test
    return (test.p_value or 1) <= 0.05 and not getattr(test, "stopped_early", False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=2000)
    parser.add_argument("--only", default="", help="the schemes whose names hold this text")
    arguments = parser.parse_args()
    count = arguments.data_sets
    show("scheme", f"rejected of {count} nulls (5% ± {(0.05 * 0.95 / count) ** 0.5:.1%})", "power")
    with ProcessPoolExecutor() as pool:
        for scheme in (name for name in SCHEMES if arguments.only in name):
            runs = ((0, count), (1, max(1, count // 10)))
            rates = (
                np.nanmean(
                    list(pool.map(partial(rejects, scheme, planted), range(n), chunksize=20))
                )
                for planted, n in runs
            )
            show(scheme, *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
