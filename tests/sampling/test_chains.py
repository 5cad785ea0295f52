from collections import Counter

import numpy as np
import pandas as pd
import pytest
from oracle import random_case

import abduce
from abduce.baseline import theory
from abduce.packed import sets
from abduce.packed.layout import pack_problem
from abduce.problem.linear import INFINITY
from abduce.sampling.warm_start import warm_start
from abduce.solvers.search.driver import FIRST_RUNS

DRAWS = 40_000
NINTH = dict.fromkeys([(0,), (1,), (2,)], 1 / 9)
LAWS = [
    (1 - np.eye(3), None, 11 / 2),
    (np.eye(3), {(): 1 / 3, **NINTH, (0, 1, 2): 1 / 3}, 3),
    (
        [[1, 1, 0], [0, 1, 0], [0, 0, 1]],
        {(): 11 / 45, (0,): 1 / 5, (2,): 1 / 9, (0, 1): 1 / 5, (0, 1, 2): 11 / 45},
        47 / 15,
    ),
]


def sampled(crosses, *arguments, **options):
    concepts = abduce.sample_concepts(
        pd.DataFrame(crosses), DRAWS, *arguments, context=True, **options
    )
    counts = Counter(tuple(concept.extent.tolist()) for concept in concepts)
    return {extent: count / DRAWS for extent, count in counts.items()}, np.mean(
        [c.steps for c in concepts]
    )


@pytest.mark.parametrize(("crosses", "law", "steps"), LAWS)
@pytest.mark.parametrize("chain", ["coupling", "stopped"])
def test_the_law_and_the_mean_steps(crosses, law, steps, chain):
    found, mean = sampled(crosses, chain, pilots=12)
    assert found == pytest.approx(law or dict.fromkeys(found, 1 / 8), abs=0.008)
    assert mean == pytest.approx(steps, abs=0.05)


def test_one_pilot_run_cuts_long_runs_off():
    concepts = abduce.sample_concepts(
        pd.DataFrame(1 - np.eye(6)), 2000, "stopped", pilots=1, context=True
    )
    assert max(concept.steps for concept in concepts) < 45


def test_the_monotonic_chain_mixes_as_the_lazy_walk_does():
    assert sampled(1 - np.eye(3), "monotonic", steps=0)[0] == {(): 1}
    law = sampled(1 - np.eye(4), "monotonic", steps=5)[0]
    distance = sum(abs(share - 1 / 16) for share in law.values()) / 2
    assert distance == pytest.approx(theory.mixing_distance(4, 5), abs=0.01)


@pytest.mark.parametrize("stored", [1, 32])
def test_draws_are_concepts_of_a_scaled_table(stored, monkeypatch):
    monkeypatch.setattr(sets, "MOST_STORED", stored)
    for seed in range(15):
        problem = random_case(seed, levels=7).problem()
        crosses = problem.cross_table()
        for concept in abduce.sample_concepts(problem, 30, seed=seed):
            shared = crosses.loc[concept.extent].all()
            assert crosses.index[crosses.loc[:, shared].all(axis=1)].equals(concept.extent)
            assert set(map(str, concept.intent.conditions)) <= set(shared.index[shared])


def test_the_warm_start_is_feasible_and_nearly_optimal(survey):
    found = warm_start(pack_problem(survey.linear), None, -INFINITY, FIRST_RUNS, 0)
    assert found.value * survey.linear.objective.unit >= 0.99 * abduce.solve(survey).score
    for seed in range(200):
        linear = random_case(seed).problem().linear
        if found := warm_start(pack_problem(linear), None, -INFINITY, 10, seed):
            assert linear.candidate(found.levels).value == found.value
