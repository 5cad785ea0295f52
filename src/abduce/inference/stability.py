"""How often each column and each row is in the best subgroup, over bootstrap samples."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.discovery.rasch import NoEstimateError
from abduce.discovery.solve import discover
from abduce.problem.problem import Problem
from abduce.problem.splits import generator
from abduce.solvers.control import Control
from abduce.solvers.workers import run_tasks


@dataclass(frozen=True, eq=False)
class Stability:
    samples: int
    columns: "pd.Series[float]"  # the share of samples whose description uses each column
    rows: "pd.Series[float]"  # the share of samples whose subgroup covers each row


def _resample(problem: Problem, random: np.random.Generator) -> Ints:
    """Sampling units with replacement, within strata. Without a design, these are the rows."""
    strata, units = problem.target.design.strata, problem.target.design.units
    home = strata[np.unique(units, return_index=True)[1]]
    drawn = random.integers(np.searchsorted(home, home), np.searchsorted(home, home, "right"))
    return np.repeat(np.arange(problem.rows), np.bincount(drawn, minlength=len(home))[units])


def _bootstrap(problem: Problem, number: int, control: Control) -> tuple[set[str], Mask]:
    sample = problem.take(_resample(problem, generator(control.options.seed, "bootstrap", number)))
    try:
        best = discover(sample, control, explain=False).best
    except NoEstimateError:
        best = None
    if best is None:
        return set(), np.zeros(problem.rows, bool)
    return {condition.column for condition in best.conditions}, best.rule.mask(problem.table)


def stability(problem: Problem, control: Control) -> Stability:
    single = problem.varied(top=1)
    columns: Counter[str] = Counter(dict.fromkeys(problem.cast.covariates, 0))
    rows, done = np.zeros(problem.rows), 0
    for used, covered in run_tasks(
        _bootstrap, single, problem.options.test.bootstraps, control, "Resampling"
    ):
        columns.update(used)
        rows, done = rows + covered, done + 1
    by_column = pd.Series(dict(columns.most_common()), dtype=float) / max(1, done)
    return Stability(done, by_column, pd.Series(rows / max(1, done), index=problem.table.index))
