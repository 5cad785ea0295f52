"""Vinogradov's formulas beside simulations of abduce's chains on the Boolean algebra."""

import argparse

import numpy as np
import pandas as pd
from measure import show
from scipy.stats import binom

import abduce
from abduce.baseline import theory


def simulated(n, count, *chain, **options):
    """For each draw, which objects its extent holds; and the steps that it took."""
    algebra = pd.DataFrame(1 - np.eye(n))
    concepts = abduce.sample_concepts(algebra, count, *chain, context=True, **options)
    extents = np.zeros((count, n), bool)
    for row, concept in zip(extents, concepts, strict=True):
        row[concept.extent.to_numpy()] = True
    return extents, np.array([concept.steps for concept in concepts])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    trials = parser.parse_args().trials
    show("quantity", "simulated", "formula", "the paper's bound")
    # By symmetry, the distance from uniform is that between the laws of the extent's size.
    sizes = simulated(10, trials, "monotonic", steps=17)[0].sum(axis=1)
    distance = (
        np.abs(np.bincount(sizes, minlength=11) / trials - binom.pmf(range(11), 10, 0.5)).sum() / 2
    )
    show(
        "distance, n = 10, 17 steps",
        distance,
        theory.mixing_distance(10, 17),
        theory.mixing_bound(1),
    )
    steps = simulated(10, trials)[1]
    show("coupling time, n = 10", steps.mean(), theory.expected_coupling_time(10))
    show("P(time >= 35)", np.mean(steps >= 35), theory.coupling_tail(10, 35))
    for n, count in ((4, 3), (8, 4)):
        # The first n objects train and the other n test; hypotheses ignore the split.
        missed = ~simulated(2 * n, trials * count)[0].reshape(trials, count, 2 * n).any(axis=1)
        fitted, errors, given = (
            ~missed[:, :n].any(axis=1),
            missed[:, n:].mean(axis=1),
            (n, count, 0.25),
        )
        bound = theory.overfitting_bound(*given)
        show(
            f"Lemma 4, n = {n}, N = {count}", fitted.mean(), theory.zero_risk_probability(n, count)
        )
        show(
            "Theorem 1, delta = 1/4",
            np.mean(fitted & (errors == 0.25)),
            theory.overfitting_probability(*given),
            bound,
        )
        show("its tail", np.mean(fitted & (errors >= 0.25)), theory.overfitting_tail(*given), bound)


if __name__ == "__main__":
    main()
