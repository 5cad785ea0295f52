"""Rule sets as a scikit-learn classifier. It needs the `sklearn` extra."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from abduce.api.estimators import TableClassifier
from abduce.api.rule_sets import RulesResult
from abduce.api.solving import configured
from abduce.arrays import Floats
from abduce.discovery.rules.ruleset import RuleSet, classes_of
from abduce.discovery.rules.solve import simplest_rules
from abduce.problem.problem import Problem

_HALF = 0.5 + 1e-9


def _on(found: RuleSet, whole: Problem) -> RulesResult:
    """The rules of a problem with merged rows, on the rows as they were given."""
    question = found.problem.options.question
    if found.problem.table is not whole.table:
        own = whole.varied(positive=question.positive, direction=question.direction)
        rules = tuple(replace(rule, problem=own, earlier=None) for rule in found.subgroups)
        found = replace(found, problem=own, subgroups=rules)
    return RulesResult.showing(found)


def _chances(found: RuleSet, row: float) -> Floats:
    """The described class's share among the rows of each first rule, and last among the rest.

    One more row of each class keeps it off 0 and 1.
    """
    weights, places = found.weights.floats(), len(found.subgroups) + 1
    first = found.first % places
    hits = np.bincount(first, weights * classes_of(found.problem), places)
    chances: Floats = (hits + row) / (np.bincount(first, weights, places) + 2 * row)
    return chances


class RuleSetClassifier(TableClassifier):
    """Predicts by the set of rules with the fewest errors. The parameters are abduce's options.

    Of two classes, it describes the simpler one. With more, each class has a set that tells it from
    the rest, and the `budget` is for each. `results_` holds the sets, and `description_` has them
    in words.
    """

    def __init__(
        self,
        budget: int | None = None,
        *,
        balanced: bool = False,
        pure: bool = False,
        max_conditions: int | str | None = None,
        min_size: int | str | None = None,
        constraints: Any = None,
        bins: int | None = None,
        negations: bool = True,
        sets: bool = False,
        missing_conditions: bool = True,
        nominal: Any = None,
        ordinal: Any = None,
        missing: Any = None,
        time_limit: float | None = None,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _sides(self, problem: Problem, code: int) -> list[Problem]:
        """A class, and all others."""
        own = problem.varied(positive=(str(code),))
        if len(self.classes_) > 2:
            return [own, own.varied(direction="low")]
        return [own, problem.varied(positive=(str(1 - code),))]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """Whole weights count as repeated rows. Others count only relative to one another."""
        whole, merged = self._problems(X, y, sample_weight, None, self.get_params())
        cases = whole.binding.cases.floats()
        repeats = bool((cases == np.rint(cases)).all())
        merged, row = (merged, 1.0) if repeats else (whole, float(cases.mean()))
        seen = np.unique(whole.table.column(whole.target_name).numbers()).astype(int).tolist()
        self._codes = [1] if len(self.classes_) == 2 else seen
        self.results_, self._chances, self._own = [], [], []
        with configured("rules", merged, False, {})[1] as control:
            for place, code in enumerate(self._codes):
                sides, share = self._sides(merged, code), 1 / (len(self._codes) - place)
                found = simplest_rules(sides, control.part(share), repeats)
                self._own.append(found.problem.options.question == sides[0].options.question)
                self.results_.append(_on(found, whole))
                self._chances.append(_chances(self.results_[-1], row))
        self.description_ = "\n".join(map(self._in_words, range(len(self._codes))))
        return self

    def _class_words(self, place: int) -> str:
        code = self._codes[place]
        if self._own[place]:
            return str(self.classes_[code])
        return str(self.classes_[0]) if len(self.classes_) == 2 else f"not {self.classes_[code]}"

    def _in_words(self, place: int) -> str:
        return f"{self._class_words(place)}: {self.results_[place].description}"

    @property
    def n_conditions_(self) -> int:
        return sum(found.conditions for found in self.results_)

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """From the training rows that share a row's first rule."""
        frame = self._frame(X, fitting=False)
        chances = np.zeros((len(frame), len(self.classes_)))
        binary = len(self.classes_) == 2
        for place, (code, found) in enumerate(zip(self._codes, self.results_, strict=True)):
            first = found.fits(frame).to_numpy()
            own = self._chances[place][first]
            if binary:
                # The rules decide, even where pure ones leave most of their class uncovered.
                own = np.where(first >= 0, np.maximum(own, _HALF), np.minimum(own, 1 - _HALF))
            chances[:, code] = own if self._own[place] else 1 - own
        if binary:
            chances[:, 0] = 1 - chances[:, 1]
        shares: Floats = chances / chances.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> Any:  # noqa: N803
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]

    def explain(self, X: Any) -> pd.DataFrame:  # noqa: N803
        """For each row and each described class, the first rule that holds, if any does."""
        frame, columns = self._frame(X, fitting=False), {}
        for place, found in enumerate(self.results_):
            words = np.array([*(rule.description for rule in found.subgroups), None], object)
            columns[self._class_words(place)] = words[found.fits(frame).to_numpy()]
        return pd.DataFrame(columns, frame.index)
