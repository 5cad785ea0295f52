"""The sampled classifier and concept beside the exact rule set and subgroup, on one split."""

from dataclasses import dataclass, replace

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.baseline.learner import Classifier, labels_of, learn, risk_curve
from abduce.baseline.minimal import smallest_set
from abduce.discovery.rules.ruleset import RuleSet, first_of
from abduce.discovery.rules.solve import best_rules
from abduce.discovery.solve import discover
from abduce.kernels.clock import now
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Status, Subgroup
from abduce.problem.splits import generator, held_out
from abduce.solvers.control import Control


@dataclass(frozen=True)
class Entry:
    """One predictor. Risks are shares of wrong predictions; the balanced one is of test rows."""

    name: str
    empirical_risk: float
    test_risk: float
    balanced_risk: float
    score: float
    test_score: float
    size: int  # training rows predicted positive
    hypotheses: int
    seconds: float
    description: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    problem: Problem
    classifier: Classifier
    smallest: Classifier
    smallest_proven: bool
    solution: Solution
    rules: RuleSet
    entries: tuple[Entry, ...]
    empirical_curve: Floats  # the risk of the first 0, 1, 2 ... hypotheses
    test_curve: Floats
    status: Status
    seconds: float

    @property
    def empirical_risk(self) -> float:
        return self.entries[0].empirical_risk

    @property
    def test_risk(self) -> float:
        return self.entries[0].test_risk


def _judged(problem: Problem, predicted: Mask) -> tuple[float, float]:
    """The risk and the score of predictions for a problem's rows."""
    labels, cases = labels_of(problem)
    score = float(problem.target.weights.total(predicted))
    return float(cases @ (predicted != labels) / cases.sum()), score


def side_by_side(problem: Problem, control: Control) -> Comparison:
    labels_of(problem)
    began = now()
    rows = held_out(
        problem, problem.options.comparison.test_share, generator(control.options.seed, "baseline")
    )
    training = problem.take(np.flatnonzero(~rows))
    held = problem.held_out(np.flatnonzero(rows))

    def entry(name: str, train: Mask, test: Mask, count: int, seconds: float) -> Entry:
        (risk, score), (test_risk, test_score) = _judged(training, train), _judged(held, test)
        balanced, size = (1 - test_score) / 2, int(train.sum())
        return Entry(name, risk, test_risk, balanced, score, test_score, size, count, seconds)

    def single(name: str, subgroup: Subgroup, seconds: float) -> Entry:
        found = entry(name, subgroup.mask, subgroup.rule.mask(held.table), 1, seconds)
        return replace(found, description=subgroup.description)

    started = now()
    classifier = learn(training, control.part(0.5))
    sampling, started = now() - started, now()
    smallest, proven = smallest_set(classifier, control.part(0.5))
    covering = now() - started
    solution = discover(training, control.part(0.7))
    rules = best_rules(training.varied(balanced=False, pure=False), control, forecast=False)
    ruled = first_of([rule.rule.mask(held.table) for rule in rules.subgroups], held.rows) >= 0
    fits, few = classifier.fits(held.table), smallest.fits(held.table)
    intent = classifier.best_concept
    entries = [
        entry(
            "sampled classifier",
            classifier.training_fits >= 0,
            fits >= 0,
            len(classifier),
            sampling,
        ),
        entry(
            "its smallest subset", smallest.training_fits >= 0, few >= 0, len(smallest), covering
        ),
        entry("rule set", rules.mask, ruled, len(rules.subgroups), rules.seconds),
        single("best sampled concept", Subgroup(training, intent, intent, 0, 0), sampling),
    ]
    if solution.best is not None:
        entries.append(single("exact subgroup", solution.best, solution.seconds))
    stopped = None if rules.status == "optimal" else rules.status
    return Comparison(
        problem,
        classifier,
        smallest,
        proven,
        solution,
        rules,
        tuple(entries),
        risk_curve(classifier.training_fits, *labels_of(training), len(classifier)),
        risk_curve(fits, *labels_of(held), len(classifier)),
        classifier.stopped or (None if rules.rationed else stopped) or solution.status,
        now() - began,
    )
