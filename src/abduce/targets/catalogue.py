"""The targets, and which of them the options ask for."""

import numpy as np

from abduce.arrays import Mask
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.options.groups import QuestionOptions
from abduce.targets.adjusted import Adjusted
from abduce.targets.audit import Audit
from abduce.targets.design import Design
from abduce.targets.observational import Observational
from abduce.targets.outcome import Outcome
from abduce.targets.ranks import Ranks
from abduce.targets.row_weights import RowWeights
from abduce.targets.slope import Slope
from abduce.targets.survival import Survival
from abduce.targets.target import Target
from abduce.targets.trial import Trial

# Each builds on the last one before it that is asked for.
TARGETS: list[type[Target]] = [
    Outcome,
    RowWeights,
    Audit,
    Ranks,
    Survival,
    Adjusted,
    Trial,
    Observational,
    Slope,
]


def asked_for(options: QuestionOptions) -> list[type[Target]]:
    return [kind for kind in TARGETS if kind.asked(options)]


def target_columns(options: QuestionOptions) -> list[tuple[str, str]]:
    """The columns that the question is about, each with its role. The outcome comes first."""
    return list(dict.fromkeys(own for kind in asked_for(options) for own in kind.columns(options)))


def sift(table: Table, options: QuestionOptions) -> tuple[Mask, dict[str, int]]:
    """The source's usable rows, and how many were dropped for each reason. The first one counts."""
    usable, dropped = np.ones(len(table.source.frame), bool), {}
    for kind in asked_for(options):
        for reason, rows in kind.unusable(table, options):
            if count := int(np.count_nonzero(rows & usable)):
                usable, dropped[reason] = usable & ~rows, count
    return usable, dropped


def usable_rows(table: Table, options: QuestionOptions) -> Mask:
    return sift(table, options)[0]


def target_of(table: Table, options: QuestionOptions, covariates: tuple[str, ...]) -> Target:
    design, target = Design(table, options, covariates), None
    for kind in asked_for(options):
        target = kind(design, target)
    if target is None:
        raise InputError("Name the outcome with --target.")
    return target
