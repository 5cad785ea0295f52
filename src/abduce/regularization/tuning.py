"""Choosing the regularisation and the length by repeated cross-validation on the raw target."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from abduce.errors import InputError
from abduce.fca.jit import Floats, Mask
from abduce.problem.linear import Candidate
from abduce.problem.options import DEFAULT_LENGTH, Amount
from abduce.problem.problem import Problem
from abduce.problem.solution import Subgroup
from abduce.problem.splits import folds, generator
from abduce.regularization.prepare import prepare, rasch_of
from abduce.regularization.rasch import NoEstimateError
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.solvers.workers import run_tasks

FOLDS, REPEATS = 5, 4
_FLOOR_SHARES = (50, 75, 90)
_TOTAL_LAMBDAS = (0.5, 1, 2)


@dataclass(frozen=True)
class Setting:
    """A method and its strength: the floor on the co-outcomes' sum in percent of its best score,
    or the sum of the co-outcomes' equal lambdas."""

    method: str
    strength: float
    length: int | None

    @property
    def label(self) -> str:
        strength = {"ivanov": f" {self.strength:g}%", "tikhonov": f" {self.strength:g}"}
        return self.method + strength.get(self.method, "")

    def applied(self, problem: Problem) -> Problem:
        names = problem.options.all_co_outcomes
        each = dict.fromkeys(names, self.strength / max(1, len(names)))
        options = replace(
            problem.options,
            regularize="none",
            max_conditions=self.length or "any",
            co_outcomes=names,
            ivanov_sum=Amount(self.strength, percent=True) if self.method == "ivanov" else None,
            tikhonov=each if self.method == "tikhonov" else {},
            rasch=self.method == "rasch",
        )
        return problem.changed(options=options)


@dataclass(frozen=True, eq=False)
class Tuning:
    settings: tuple[Setting, ...]
    scores: Floats  # [fold, setting]: the held-out score
    chosen: Setting
    unproven: int  # inner solves that ran out of time

    @property
    def means(self) -> Floats:
        means: Floats = self.scores.mean(axis=0)
        return means

    @property
    def errors(self) -> Floats:
        """Standard errors of the means. Repeats reuse the rows, so only the folds count."""
        errors: Floats = self.scores.std(axis=0) / np.sqrt(FOLDS - 1)
        return errors


def settings_for(problem: Problem) -> tuple[Setting, ...]:
    methods: list[tuple[str, float]] = [("none", 0)]
    if problem.options.all_co_outcomes:
        methods += [("ivanov", share) for share in _FLOOR_SHARES]
        methods += [("tikhonov", total) for total in _TOTAL_LAMBDAS]
        with suppress(InputError):
            if not problem.options.treatment and not problem.options.objective:
                rasch_of(problem)
                methods.append(("rasch", 0))
    limit = problem.max_conditions
    lengths = [*range(1, DEFAULT_LENGTH + 1), None] if limit is None else [*range(1, limit + 1)]
    return tuple(Setting(*method, length) for method in methods for length in lengths)


def learned_rows(
    training: Problem, whole: Problem, settings: tuple[Setting, ...], control: Control
) -> tuple[list[Mask], int]:
    """For each setting, the rows of `whole` that its subgroup covers; and how many are unproven."""
    known: dict[Any, Any] = {}
    covered: dict[bytes, Mask] = {}
    found: list[Candidate] = []
    masks, unproven = [], 0
    for setting in settings:
        rows, timed = np.zeros(whole.rows, bool), control.timed()
        with suppress(NoEstimateError):
            problem = setting.applied(training)
            # The settings weigh the same columns, so one binding serves them all.
            problem.binding = training.binding
            linear = prepare(problem, timed, known).linear
            outcome = optimise(linear, timed, linear.candidate(found[-1].levels) if found else None)
            unproven += not outcome.proven
            if outcome.best is not None:
                found.append(outcome.best)
                levels = outcome.best.levels
                if levels.tobytes() not in covered:
                    rule = Subgroup(problem, levels, linear.leeway(levels)[0], 0, 0).rule
                    covered[levels.tobytes()] = rule.mask(whole.table)
                rows = covered[levels.tobytes()]
        masks.append(rows)
    return masks, unproven


def _fold(
    shared: tuple[Problem, tuple[Setting, ...]], number: int, control: Control
) -> tuple[Floats, int]:
    problem, settings = shared
    random = generator(control.options.seed, "folds", number // FOLDS)
    held = folds(problem, FOLDS, random) == number % FOLDS
    masks, unproven = learned_rows(problem.take(np.flatnonzero(~held)), problem, settings, control)
    weights = problem.binding.target_weights.floats() * held * FOLDS
    if problem.options.target is not None:
        # Centred on the fold, so that covering all of it scores 0.
        cases = problem.binding.cases.whole * held
        weights = weights - cases * weights.sum() / max(1, cases.sum())
    return np.array(masks) @ weights, unproven


def choose(settings: tuple[Setting, ...], scores: Floats) -> Setting:
    return settings[int(scores.mean(axis=0).argmax())]


def tune(problem: Problem, control: Control) -> Tuning:
    if problem.rows < 2 * FOLDS:
        raise InputError(f"--regularize auto needs at least {2 * FOLDS} rows.")
    settings = settings_for(problem)
    answers = list(
        run_tasks(_fold, (problem, settings), FOLDS * REPEATS, control, "Cross-validating")
    )
    scores = np.array([row for row, _ in answers] or [np.zeros(len(settings))])
    return Tuning(settings, scores, choose(settings, scores), sum(count for _, count in answers))
