"""Columns that repeat others in coarser bins are left out, and no optimum is lost."""

import numpy as np
import pandas as pd
from oracle import Case, covariates, descriptions, score_weights

import abduce
from abduce.packed import twins
from abduce.packed.layout import pack_problem
from abduce.solvers.search import driver


def closed(frame, **options):
    linear = abduce.Problem.from_table(frame, target="y", **options).linear
    whole = pack_problem(linear, dominance=True)
    lost = np.flatnonzero(twins.without_twins(whole).ranges[1] < whole.ranges[1])
    return {linear.context.column_of(chain).name for chain in lost}


def test_which_columns_are_twins():
    random = np.random.default_rng(0)
    minutes = pd.Series(random.integers(0, 300, 900)).mask(random.random(900) < 0.1)
    frame = pd.DataFrame({"hours": minutes // 60, "minutes": minutes, "charge": minutes * 0.17})
    frame["left"], frame["filled"] = -(minutes // 7), frame.hours.fillna(0)
    frame["hidden"], frame["around"] = frame.hours.mask(minutes > 290), minutes // 30 % 4
    frame["nearly"], frame["y"] = frame.hours, random.random(900) < 0.5
    frame.loc[minutes.idxmax(), "nearly"] = 0
    # One cell differs, where a later row has the same minutes.
    frame["once"] = frame.hours
    frame.loc[(minutes == 60).idxmax(), "once"] = 0
    assert (minutes == 60).sum() > 1
    assert closed(frame) == {"hours", "charge", "left"}
    assert closed(frame, constraints=["uses(hours) >= 1"]) == {"charge", "left"}


def test_against_brute_force(monkeypatch):
    dropped = []

    def counted(packed):
        dropped.append((fewer := twins.without_twins(packed)) is not packed)
        return fewer

    monkeypatch.setattr(driver, "without_twins", counted)
    monkeypatch.setattr(driver, "warm_start", lambda *_: None)
    for name in ("_OPENING_EFFORT", "_PATIENCE"):
        monkeypatch.setattr(driver, name, 0)
    for seed in range(80):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.integers(0, 6, (30, 2)), columns=["x0", "x1"]).astype(float)
        frame = frame.mask(random.random(frame.shape) < 0.1 * (seed % 2))
        frame["x2"] = random.choice([-1, 1]) * (frame.x0 // random.choice([1, 2]))
        if seed % 4 == 3:
            frame.loc[random.integers(30), "x2"] = random.choice([np.nan, 1])
        frame["y"], frame["d"] = np.arange(30) % 3 == 0, random.integers(1, 4, 30)
        limit, size = random.choice([1, 2, 3, None]), int(random.choice([1, 8]))
        options = {"target": "y", "weights": "d", "max_conditions": limit or "any"}
        feasible = [
            d for d in descriptions(frame, covariates(frame), limit) if d.rows.sum() >= size
        ]
        case = Case(frame, options, score_weights(frame.y * 1, frame.d), feasible)
        case.check(abduce.solve(case.problem(min_size=size), solver="search"))
    assert sum(dropped) > 40
