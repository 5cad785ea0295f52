"""Choosing the regularisation and the length by repeated cross-validation on the raw target."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.discovery.prepare import prepare, rasch_of
from abduce.discovery.pricing import price_of
from abduce.discovery.rasch import NoEstimateError
from abduce.discovery.subgroups import best_for_quality
from abduce.errors import InputError
from abduce.options.groups import DEFAULT_LENGTH
from abduce.options.kinds import Amount
from abduce.problem.linear import Candidate
from abduce.problem.problem import Problem
from abduce.problem.solution import Status, Subgroup
from abduce.problem.splits import folds, generator, weights_within
from abduce.solvers.control import Control
from abduce.solvers.workers import run_tasks

FOLDS = 5
# Few rows need more repeats, and can afford them.
_FEW_ROWS, _REPEATS_ON_FEW, _REPEATS = 1000, 4, 2
_METHODS = (
    ("none", 0),
    *(("ivanov", percent) for percent in (50, 75, 90)),
    *(("tikhonov", strength) for strength in (0.5, 1, 2)),
    ("rasch", 0),
)
# In standard errors: a correlation that shows that co-outcomes follow the target, and the lead
# that a setting needs over the favourite.
_RELATED, _CLEAR_LEAD = 1.645, 1.75


def standard_errors(scores: Floats) -> Floats:
    """Of the settings' mean scores. Repeats reuse the rows, so only the folds count."""
    errors: Floats = scores.std(axis=0) / np.sqrt(FOLDS - 1)
    return errors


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
        names = problem.options.regularization.names
        each = dict.fromkeys(names, self.strength / max(1, len(names)))
        return problem.varied(
            regularize="none",
            max_conditions=self.length or "any",
            price="auto" if problem.priced_by_noise else problem.options.subgroup.price,
            co_outcomes=names,
            ivanov_sum=Amount(self.strength, percent=True) if self.method == "ivanov" else None,
            tikhonov=each if self.method == "tikhonov" else {},
            rasch=self.method == "rasch",
        )


@dataclass(frozen=True, eq=False)
class Tuning:
    settings: tuple[Setting, ...]
    scores: Floats  # [fold, setting]: the held-out score
    chosen: Setting
    stopped: Status | None  # why some folds were left out

    @property
    def means(self) -> Floats:
        means: Floats = self.scores.mean(axis=0)
        return means

    @property
    def errors(self) -> Floats:
        return standard_errors(self.scores)


def _has_rasch(problem: Problem) -> bool:
    with suppress(InputError):
        return problem.target.labels is not None and bool(rasch_of(problem))
    return False


def settings_for(problem: Problem) -> tuple[Setting, ...]:
    methods = _METHODS[: None if problem.options.regularization.names else 1]
    usable = [method for method in methods if method[0] != "rasch" or _has_rasch(problem)]
    limit = problem.max_conditions
    lengths = [*range(1, DEFAULT_LENGTH + 1), None] if limit is None else [*range(1, limit + 1)]
    return tuple(Setting(*method, length) for method in usable for length in lengths)


def learned_rows(
    training: Problem, whole: Problem, settings: tuple[Setting, ...], control: Control
) -> list[Mask]:
    """For each setting, the rows of `whole` that its subgroup covers."""
    known: dict[Any, Any] = {}
    covered: dict[bytes, Mask] = {}
    masks, longer = {}, dict[str, Candidate]()
    for setting in reversed(settings):
        masks[setting] = np.zeros(whole.rows, bool)
        best = longer.get(setting.label)
        # A longer limit's optimum stands while it fits, unless a floor moves with the limit.
        if best is None or best.length > (setting.length or 0) or setting.method == "ivanov":
            try:
                fit = prepare(setting.applied(training), control, known)
            except NoEstimateError:
                continue
            problem, linear = fit.problem, fit.linear
            best = best_for_quality(problem, linear, control, price_of(problem, linear)).answer.best
            if best is None:
                continue
            if best.levels.tobytes() not in covered:
                rule = Subgroup(problem, best.levels, linear.leeway(best.levels)[0], 0, 0).rule
                covered[best.levels.tobytes()] = rule.mask(whole.table)
        masks[setting], longer[setting.label] = covered[best.levels.tobytes()], best
    return [masks[setting] for setting in settings]


def _fold(shared: tuple[Problem, tuple[Setting, ...]], number: int, control: Control) -> Floats:
    problem, settings = shared
    random = generator(control.options.seed, "folds", number // FOLDS)
    held = folds(problem, FOLDS, random) == number % FOLDS
    masks = learned_rows(problem.sample(np.flatnonzero(~held)), problem, settings, control)
    return np.array(masks) @ weights_within(problem, held)


def favourite(problem: Problem) -> Setting:
    """The setting to beat: a mild floor if the co-outcomes follow the target; priced or short."""
    limit = problem.max_conditions
    length = limit if problem.priced_by_noise else min(limit or 2, 2)
    if problem.binding.co_outcomes:
        own, theirs = problem.target.weights.floats(), problem.binding.sum_score.floats()
        if own @ theirs > _RELATED * np.linalg.norm(own * theirs):
            return Setting("ivanov", 50, length)
    return Setting("none", 0, length)


def choose(settings: tuple[Setting, ...], scores: Floats, first: Setting) -> Setting:
    """The first choice, unless another is clearly ahead of it fold by fold.

    On few rows the means are mostly noise, and their plain maximum overfits in its turn.
    """
    leads = scores - scores[:, [settings.index(first)]]
    margins = leads.mean(axis=0) - _CLEAR_LEAD * standard_errors(leads)
    enough = len(scores) >= FOLDS and margins.max() > 0
    return settings[int(margins.argmax())] if enough else first


def tune(problem: Problem, control: Control) -> Tuning:
    if problem.rows < 2 * FOLDS:
        raise InputError(f"--regularize auto needs at least {2 * FOLDS} rows.")
    settings = settings_for(problem)
    count = FOLDS * (_REPEATS_ON_FEW if problem.rows <= _FEW_ROWS else _REPEATS)
    answers = list(run_tasks(_fold, (problem, settings), count, control, "Cross-validating"))
    scores = np.array(answers or [np.zeros(len(settings))])
    stopped = control.stopped() if len(answers) < count else None
    return Tuning(settings, scores, choose(settings, scores, favourite(problem)), stopped)
