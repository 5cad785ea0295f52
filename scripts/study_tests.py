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

ROWS = 120
# With 19 permutations, p <= 0.05 exactly when none reaches the observed value.
QUICK = {"permutations": 19, "stop_after": 1}
FLOOR = {"ivanov": {"z": "50%"}}
SCHEMES = {
    "marginal": QUICK,
    "joint": QUICK | FLOOR | {"null": "joint"},
    "target": QUICK | {"null": "target", "tikhonov": {"z": 1}},
    "conditional": QUICK | FLOOR | {"null": "conditional"},
    "treatment": QUICK | {"treatment": "t"},
    "hold-out": FLOOR | {"top": 2},
    "hold-out, numeric": {"holdout": 0.5},
    "hold-out, weights": {"weights": "d", "strata": "x3", "unit": "unit"},
    "hold-out, trial": {"holdout": 0.5, "treatment": "t"},
}


def data_set(scheme, planted, random):
    frame = pd.DataFrame(random.integers(0, [10, 5, 3, 2], (ROWS, 4))).add_prefix("x")
    inside = planted * ((frame.x0 > 3) & (frame.x1 < 4))
    z = random.random(ROWS) < (0.5 if scheme == "joint" else 0.25 + 0.5 * (frame.x0 > 4))
    treated = random.random(ROWS) < 0.5
    tied_to_z = scheme in ("joint", "conditional")
    chance = 0.25 + 0.2 * z * tied_to_z + 0.45 * inside
    if "treatment" in SCHEMES[scheme]:
        chance = 0.1 + 0.1 * frame.x2 + 0.7 * inside * treated
    y = random.random(ROWS) < chance
    if "numeric" in scheme:
        y = random.lognormal(0, 1, ROWS) + 2 * inside
    weights = random.uniform(0.5, 2, ROWS) * (1 + frame.x2)
    return frame.assign(y=y, z=z, t=treated, d=weights, unit=np.arange(ROWS) // 4)


def rejects(scheme, planted, number):
    frame = data_set(scheme, planted, np.random.default_rng([number, planted]))
    options = {
        "exclude": ["z", "t", "d", "unit"],
        "max_conditions": 2,
        "solver": "search",
        "threads": 1,
    }
    problem = abduce.Problem.from_table(frame, target="y", seed=number, **options | SCHEMES[scheme])
    test = abduce.test(problem).test
    return test.p_value <= 0.05 and not getattr(test, "stopped_early", False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=2000)
    count = parser.parse_args().data_sets
    show("scheme", f"rejected of {count} nulls (5% ± {(0.05 * 0.95 / count) ** 0.5:.1%})", "power")
    with ProcessPoolExecutor() as pool:
        for scheme in SCHEMES:
            runs = ((0, count), (1, max(1, count // 10)))
            rates = (
                np.mean(list(pool.map(partial(rejects, scheme, planted), range(n), chunksize=20)))
                for planted, n in runs
            )
            show(scheme, *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
