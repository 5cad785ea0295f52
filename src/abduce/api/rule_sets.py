"""The best set of rules."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from abduce.api.shown import Reported
from abduce.api.solving import configured
from abduce.discovery.rules.ruleset import RuleSet, classes_of
from abduce.discovery.rules.solve import best_rules
from abduce.errors import InputError
from abduce.problem.problem import Problem
from abduce.report.blocks import Block
from abduce.report.front import Front
from abduce.report.page import Plot, condition_plots
from abduce.report.progress import Shows
from abduce.report.records import Record
from abduce.report.rules import rule_by_rule, rule_rows, rules_blocks, rules_front, rules_record
from abduce.report.solutions import note_blocks


class RulesResult(Reported, RuleSet):
    """A set of rules, and what is proven about it."""

    command = "rules"

    def _blocks(self) -> Iterable[Block]:
        return [*rules_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> Record:
        return rules_record(self)

    def _front(self) -> Front:
        return rules_front(self)

    def _details(self) -> Iterable[Block]:
        return [*rules_blocks(self, tables=False), *note_blocks(self.problem)]

    def _plots(self) -> Iterable[Plot]:
        return [partial(rule_by_rule, self), *condition_plots(self.subgroups)]

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule."""
        rows = rule_rows(self)
        return pd.DataFrame(rows, columns=None if rows else ["description", "size", "rate"])


def rules(problem: Problem, *, progress: Shows = False, **options: Any) -> RulesResult:
    """The set of rules that makes the fewest errors, with at most `budget` conditions in all.

    Without a budget, the size is chosen from the data. At the time limit or on Ctrl-C, the result
    holds the best set so far and a valid bound.
    """
    problem, running = configured("rules", problem, progress, options)
    classes_of(problem)
    mixed = problem.options.regularization
    if mixed.tikhonov or mixed.rasch or mixed.tuned or problem.objective is not None:
        raise InputError(
            "Rules minimise errors on the target alone. They combine with floors, but not with "
            "--tikhonov, --rasch, --regularize or another objective."
        )
    with running as control:
        return RulesResult.showing(best_rules(problem, control))
