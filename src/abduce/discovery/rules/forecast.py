"""The risk to expect on new rows, by cross-validation of the local search.

The effort is fixed, so a long table holds out fewer folds. Its interval is narrow all the same.
"""

from dataclasses import replace

import numpy as np

from abduce.discovery.rules.drafts import draft
from abduce.discovery.rules.ruleset import ExpectedRisk, classes_of, error_weights
from abduce.discovery.rules.work import Work
from abduce.errors import InputError
from abduce.problem.problem import Problem
from abduce.problem.solution import Subgroup
from abduce.problem.splits import folds, generator
from abduce.solvers.control import Control
from abduce.targets.estimates import wilson

_FOLDS, _EFFORT, _FOLD_EFFORT = 5, 1.5e9, 2e10


def expected_risk(problem: Problem, control: Control) -> ExpectedRisk | None:
    """None if no fold could be finished."""
    dealt = folds(problem, _FOLDS, generator(control.options.seed, "rules"))
    predicted, judged, spent = np.zeros(problem.rows, bool), np.zeros(problem.rows, bool), 0
    for fold in range(_FOLDS):
        held = dealt == fold
        if spent >= _EFFORT or held.all() or not held.any():
            continue
        control.tell("Cross-validating", f"fold {fold + 1}")
        work = Work(replace(control, progress=None, effort=_EFFORT), _FOLD_EFFORT)
        try:
            own = draft(problem.sample(np.flatnonzero(~held)), work)
        except InputError:
            # Such as a constraint on a value that this part of the rows lacks.
            continue
        if control.stopped():
            break
        for rule in own.rules:
            loosest = own.fit.linear.leeway(rule.levels)[0]
            described = Subgroup(own.fit.problem, rule.levels, loosest, 0, 0).rule
            predicted |= held & described.mask(problem.table)
        judged, spent = judged | held, spent + work.spent
    weights = error_weights(problem).floats() * judged
    if not weights.any():
        return None
    shares = weights / weights.sum()
    risk = min(float(shares @ (predicted != classes_of(problem))), 1.0)
    rows = 1 / float(np.square(np.bincount(problem.target.design.units, shares)).sum())
    return ExpectedRisk(risk, *wilson(risk * rows, rows))
