"""Rule sets against brute force: the loss, each step of the proof, and stopped runs."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np
import oracle
import pandas as pd
import pytest

import abduce
from abduce.discovery.rules import master
from abduce.discovery.rules.combination import best_among
from abduce.discovery.rules.enumeration import rules_within
from abduce.discovery.rules.generation import Generation, Prices
from abduce.discovery.rules.proof import prove
from abduce.discovery.rules.ruleset import error_weights
from abduce.discovery.rules.solve import best_rules
from abduce.discovery.rules.task import Task, conditions
from abduce.discovery.rules.wandering import wander
from abduce.discovery.rules.work import Work
from abduce.options.groups import SolverOptions
from abduce.solvers.control import Control

CONTROL = Control(SolverOptions(threads=1))
WITH_SETS = {"sets": True, "columns": 2, "labels": "pqrs", "labelled": 0.8}


class Drawn:
    """A random problem with a budget, and its least loss."""

    def __init__(self, seed, rows=None):
        shape = WITH_SETS if seed >= 1000 else {}
        self.case = case = oracle.random_case(seed, numeric=False, rows=rows, levels=4, **shape)
        self.budget, self.pure, balanced = 1 + seed % 6, seed % 7 == 3, seed % 4 == 1
        self.problem = case.problem(budget=self.budget, pure=self.pure, balanced=balanced)
        self.labels = labels = case.frame.y.to_numpy() == 1
        given = [1] * len(labels) if case.cases() is None else case.cases()
        cases = np.array([oracle.exact(d) for d in given])
        if balanced:
            cases *= sum(cases) / 2 / np.where(labels, sum(cases[labels]), sum(cases[~labels]))
        self.cases = cases.astype(float)
        self.rules = [d for d in case.feasible if not (self.pure and self.harm(d.rows))]

    def harm(self, rows):
        return self.cases @ (rows & ~self.labels)

    def least_loss(self):
        """The cheapest way to each set of covered positives, with each number of conditions."""
        bits, cheapest = 1 << np.arange(len(self.labels)), {}
        for rule in self.rules:
            key = int(bits @ (rule.rows & self.labels)), rule.length
            cheapest[key] = min(cheapest.get(key, np.inf), self.harm(rule.rows))
        states = {(0, 0): 0.0}
        for (cover, length), harm in cheapest.items():
            for (covered, used), paid in list(states.items()):
                if used + length <= self.budget and cover & ~covered:
                    key = covered | cover, used + length
                    states[key] = min(states.get(key, np.inf), paid + harm)
        worth = self.cases * self.labels
        return min(paid + worth @ (bits & covered == 0) for (covered, _), paid in states.items())

    def task(self):
        weights = error_weights(self.problem)
        return Task.of(self.problem.linear, self.labels, weights, self.budget, self.pure)


@pytest.mark.parametrize("seed", [*range(70), *range(1000, 1020)])
def test_the_loss_is_the_least(seed):
    drawn = Drawn(seed)
    found = abduce.rules(drawn.problem, threads=1)
    assert found.status == "optimal"
    assert found.loss == pytest.approx(drawn.least_loss()) == pytest.approx(found.bound)
    assert found.conditions <= drawn.budget
    covers = [rule.covers(drawn.case.frame).to_numpy() for rule in found.subgroups]
    for rule, rows in zip(found.subgroups, covers, strict=True):
        same = [d.length for d in drawn.rules if np.array_equal(d.rows, rows)]
        assert len(rule.conditions) == min(same)
    predicted = found.covers(drawn.case.frame).to_numpy()
    missed = drawn.cases @ (drawn.labels & ~predicted)
    assert found.loss == pytest.approx(missed + sum(map(drawn.harm, covers)))
    assert found.risk == pytest.approx((missed + drawn.harm(predicted)) / drawn.cases.sum())


@pytest.mark.parametrize("seed", [*range(100, 160), *range(1000, 1030)])
def test_any_gains_lead_to_the_optimum(seed):
    """Listing and combining alone, from prices that are valid but far from the best."""
    drawn, random = Drawn(seed, rows=24), np.random.default_rng(seed)
    task, least = drawn.task(), drawn.least_loss()
    gains = np.maximum((task.worth * random.uniform(0.3, 1, len(task.worth))).astype(np.int64), 1)
    values = [
        -((int(task.harm @ d.rows) - int(gains @ d.rows[task.positives])) // d.length)
        for d in drawn.rules
        if d.length
    ]
    prices, target = Prices(gains, max([0, *values])), int(Fraction(least + 1e-7) / task.unit)
    listed = list(rules_within(task, prices, target - prices.bound(task), Work(CONTROL)))
    found = best_among(task, listed, gains, target, Work(CONTROL)) or ()
    assert conditions(found) <= task.budget
    assert float(min(map(task.loss, (found, task.trivial))) * task.unit) == pytest.approx(least)


@pytest.mark.parametrize("seed", range(200, 225))
def test_a_stopped_run_has_a_valid_bound(seed):
    drawn = Drawn(seed, rows=24)
    task, least = drawn.task(), drawn.least_loss()
    start = min((), task.trivial, key=task.rank)
    for allowance in (0, 5e6, 2e7, 6e7):
        proof = prove(task, start, Work(CONTROL, allowance))
        bound, loss = float(proof.bound * task.unit), float(task.loss(proof.rules) * task.unit)
        assert bound - 1e-9 <= least <= loss + 1e-9
        assert (proof.status == "optimal") == (bound == loss)


@pytest.mark.parametrize("seed", range(300, 312))
def test_the_proof_does_not_trust_the_duals(seed, monkeypatch):
    run, random = master.run, np.random.default_rng(seed)

    def blurred(*arguments, **options):
        solved = run(*arguments, **options)
        return replace(solved, duals=solved.duals * random.uniform(0.5, 1.5, len(solved.duals)))

    monkeypatch.setattr(master, "run", blurred)
    drawn = Drawn(seed, rows=24)
    task = drawn.task()
    proof = prove(task, min((), task.trivial, key=task.rank), Work(CONTROL))
    assert proof.status == "optimal"
    assert float(task.loss(proof.rules) * task.unit) == pytest.approx(drawn.least_loss())


def finished_games():
    """Every board on which a game of noughts and crosses can end, and whether x has won."""
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    boards, ended = {"b" * 9}, {}
    for mark in "xoxoxoxox":
        moved = {b[:i] + mark + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"}
        won = {b for b in moved if any(all(b[i] == mark for i in line) for line in lines)}
        ended |= dict.fromkeys(won, mark == "x")
        boards = moved - won
    ended = dict(sorted((ended | dict.fromkeys(boards, False)).items()))
    frame = pd.DataFrame(map(list, ended), columns=[f"c{i}" for i in range(9)])
    return frame.assign(won=list(ended.values())), lines


def test_the_default_finds_the_eight_lines():
    frame, lines = finished_games()
    found = abduce.rules(abduce.Problem.from_table(frame, target="won"), threads=1)
    wanted = {" and ".join(f"c{i} == x" for i in line) for line in lines}
    assert {rule.description.replace('"', "") for rule in found.subgroups} == wanted
    assert (len(frame), found.status, found.loss, found.budget) == (958, "optimal", 0, 24)
    assert found.expected.risk < 0.03


def test_the_default_finds_planted_rules_and_nothing_in_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 10, (1500, 6)), columns=list("abcdef"))
    planted = ((frame.a > 6) & (frame.b <= 4)) | (frame.c > 7)
    problem = abduce.Problem.from_table(
        frame.assign(y=planted ^ (frame.index % 10 == 0)), target="y"
    )
    found = abduce.rules(problem, threads=1)
    assert found.description == "(c > 7) or (a > 6 and b <= 4)"
    assert found.expected.low < 0.1 < found.expected.high
    noise = abduce.Problem.from_table(frame.assign(y=random.random(1500) < 0.45), target="y")
    assert "No rule does better" in str(abduce.rules(noise, threads=1))


def test_the_size_does_not_depend_on_the_unit_of_the_weights():
    frame = oracle.random_table(np.random.default_rng(5), 200, 3)
    frame = frame[["x0", "x1", "d"]].assign(y=(frame.x1 == frame.x1.mode()[0]) ^ (frame.index < 20))
    small, large = (
        abduce.rules(
            abduce.Problem.from_table(frame.assign(d=frame.d * k), target="y", weights="d")
        )
        for k in (1e-3, 1e4)
    )
    assert small.conditions == large.conditions > 0
    assert small.loss * 1e7 == pytest.approx(large.loss)


def test_a_time_limit_leaves_a_set_and_a_bound():
    frame = oracle.random_table(np.random.default_rng(1), 400, 8, 30).drop(columns=["v", "d"])
    found = abduce.rules(abduce.Problem.from_table(frame, target="y"), budget=30, time_limit=0.2)
    assert found.status == "time_limit"
    assert 0 <= found.bound < found.loss
    assert "Not proven: the time limit" in str(found)


@pytest.mark.parametrize("budget", [None, 24])
def test_an_interrupt_is_never_called_optimal(budget):
    problem = abduce.Problem.from_table(finished_games()[0], target="won", budget=budget)
    control = Control(SolverOptions(threads=1))
    control.interrupt.set()
    found = best_rules(problem, control)
    assert (found.status, found.expected) == ("interrupted", None)
    assert found.bound <= (0 if budget else found.loss)


@pytest.mark.parametrize("seed", range(400, 412))
def test_a_margin_on_the_rate_leaves_a_valid_bound(seed):
    drawn = Drawn(seed, rows=24)
    task = drawn.task()
    generation = Generation(task, min((), task.trivial, key=task.rank), Work(CONTROL))
    generation.advance()
    generation._margin = 1.0
    generation.certify()
    assert generation.proven is not None
    assert (
        float(min(generation.bound, task.loss(generation.best)) * task.unit)
        <= drawn.least_loss() + 1e-9
    )


def test_wandering_keeps_to_the_budget_and_the_constraints():
    for seed in range(500, 510):
        task = Drawn(seed, rows=24).task()
        for rules in islice(wander(task, (), Work(CONTROL)), 6):
            assert conditions(rules) <= task.budget
            assert all(task.linear.candidate(rule.levels) for rule in rules)
            assert task.loss(rules) == task.loss(task.adopt(rules))
