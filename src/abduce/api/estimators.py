"""scikit-learn estimators. They need the `sklearn` extra."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abduce.api.solving import configured, solve
from abduce.baseline.learner import learn, none_found
from abduce.data.frames import as_frame, is_frame
from abduce.discovery.expectation import Forecast
from abduce.discovery.pricing import price_of
from abduce.errors import InputError, require
from abduce.keywords import updated
from abduce.options.spelling import spelled
from abduce.problem.problem import Problem

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import (
        _check_sample_weight,
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError:
    require("sklearn", "sklearn")
    raise


def _codes_of(frame: pd.DataFrame, missing: Any) -> list[str]:
    """The missing-value codes, with each bare one tied to the columns of X and so to no others."""
    codes = []
    for code in updated({"missing": missing}).cells.missing:
        own = code.rpartition("=")[0].strip("<>!")
        codes += [code] if own else [f"{name}={code}" for name in frame]
    return codes


class _Base(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, x: Any, fitting: bool) -> pd.DataFrame:
        """A table keeps its columns' names and types; anything else becomes one."""
        if not fitting:
            check_is_fitted(self)
        if is_frame(x):
            x = as_frame(x)
        else:
            x = check_array(x, dtype=None, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, x, reset=fitting, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(self.n_features_in_)])
        return pd.DataFrame(x).set_axis(list(names), axis=1)

    def _outcome(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        values: NDArray[Any] = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        if not isinstance(self, ClassifierMixin):
            return values.astype(np.float64)
        check_classification_targets(values)
        kind = type_of_target(values, input_name="y", raise_unknown=True)
        if kind != "binary" and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise ValueError(
                f"Only binary classification is supported. The type of the target is {kind}."
            )
        self.classes_, codes = np.unique(values, return_inverse=True)
        return codes

    def _problems(
        self, x: Any, y: Any, sample_weight: Any, co_outcomes: Any, options: dict[str, Any]
    ) -> tuple[Problem, Problem]:
        """The problem, and the same with equal rows merged and sorted where row counts do not
        matter.

        On the second, ties and random draws fall alike for any order of the rows, and for a
        repeated row as for a weighted one.
        """
        frame, values = self._frame(x, fitting=True), self._outcome(y)
        co_outcomes = as_frame(co_outcomes) if is_frame(co_outcomes) else co_outcomes
        check_consistent_length(frame, values, co_outcomes)
        weights = _check_sample_weight(sample_weight, values, ensure_non_negative=True)
        if len(np.unique(values[weights > 0])) < 2:
            raise ValueError("The target is constant: one class, one sample, or weights of zero.")
        others = pd.DataFrame(np.zeros((len(frame), 0)) if co_outcomes is None else co_outcomes)
        others = others.rename(columns=lambda name: name if isinstance(name, str) else f"z{name}")
        target, weight = (
            name + "_" * (name in frame or name in others) for name in ("y", "sample_weight")
        )
        if not isinstance(self, ClassifierMixin) and len(distinct := np.unique(values)) == 2:
            options["positive"] = distinct[1]
        table = pd.concat([frame, others.set_axis(frame.index)], axis=1)
        table = table.assign(**{target: values, weight: weights})[weights > 0]
        strength = options.pop("tikhonov", None)
        options |= {"target": target, "weights": weight, "co_outcomes": list(others)}
        options["tikhonov"] = dict.fromkeys(others, strength) if strength else None
        options["missing"] = _codes_of(frame, options["missing"])
        whole = Problem.from_table(table, **options)
        if any(options.get(name) for name in ("min_size", "constraints", "bins", "regularize")):
            return whole, whole
        names = [
            name for name in whole.table.names if name != weight and name not in whole.cast.left_out
        ]
        codes = np.array([whole.table.column(name).codes for name in names])
        _, first, kind = np.unique(codes, axis=1, return_index=True, return_inverse=True)
        merged = table.iloc[first].assign(**{weight: np.bincount(kind.ravel(), table[weight])})
        kept: dict[str, Any] = {
            "include": whole.cast.covariates,
            "exclude": list(whole.cast.left_out),
        }
        if "price" in options and whole.priced_by_noise:
            # Merged rows would pass for few and heavy ones, on which a condition costs more.
            kept["price"] = float(price_of(whole, whole.linear))
        return whole, Problem.from_table(merged, **options | kept)


class TableClassifier(ClassifierMixin, _Base):  # type: ignore[misc]
    """A classifier of any number of classes, on a table as abduce reads it."""


class _Binary(ClassifierMixin):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class _Subgroup(_Base):
    def __init__(
        self,
        max_conditions: int | str | None = None,
        *,
        price: float | str | None = None,
        min_size: int | str | None = None,
        quality: str = "score",
        direction: str = "high",
        constraints: Any = None,
        ivanov_sum: float | str | None = None,
        tikhonov: float | None = None,
        rasch: bool = False,
        regularize: str | None = None,
        bins: int | None = None,
        negations: bool = False,
        sets: bool = False,
        missing_conditions: bool = True,
        nominal: Any = None,
        ordinal: Any = None,
        missing: Any = None,
        solver: str = "auto",
        time_limit: float | None = None,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, co_outcomes: Any = None) -> Self:  # noqa: N803
        """`co_outcomes` has a row for each row of X, and a column for each co-outcome."""
        whole, merged = self._problems(X, y, sample_weight, co_outcomes, self.get_params())
        result = solve(merged)
        if result.best is None:
            raise InputError(str(result))
        own = whole.varied(direction=result.best.direction)
        self.subgroup_ = result.best
        if merged is not whole:
            self.subgroup_ = replace(result.best, problem=own, forecast=Forecast(own))
        self.result_ = replace(result, problem=whole, subgroups=(self.subgroup_,))
        self.description_ = self.subgroup_.description
        return self

    def covers(self, X: Any) -> NDArray[np.bool_]:  # noqa: N803
        """For each row, whether it is in the subgroup."""
        frame = self._frame(X, fitting=False)
        return self.subgroup_.covers(frame).to_numpy()


class SubgroupClassifier(_Binary, _Subgroup):
    """Predicts the second class inside the proven best subgroup, and the first outside it.

    That minimises the balanced empirical risk. The parameters are abduce's options; `tikhonov`
    is one lambda for every co-outcome. With `direction="low"` the classes change places.
    """

    def decision_function(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        return np.where(self.covers(X) == (self.subgroup_.direction == "high"), 1.0, -1.0)

    def predict(self, X: Any) -> Any:  # noqa: N803
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]


class SubgroupRegressor(RegressorMixin, _Subgroup):  # type: ignore[misc]
    """Predicts the mean inside the proven best subgroup, or the mean outside it."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, co_outcomes: Any = None) -> Self:  # noqa: N803
        super().fit(X, y, sample_weight, co_outcomes)
        problem, inside = self.subgroup_.problem, self.subgroup_.mask
        values, cases = (
            problem.table.column(problem.target_name).numbers(),
            problem.binding.cases.floats(),
        )
        parts = (rows if rows.any() else inside for rows in (~inside, inside))
        self.means_ = np.array([np.average(values[rows], weights=cases[rows]) for rows in parts])
        return self

    def predict(self, X: Any) -> Any:  # noqa: N803
        inside = self.covers(X)
        return self.means_[inside.astype(int)]


class MarkovClassifier(_Binary, _Base):
    """Vinogradov's learner: predicts the second class where a sampled hypothesis fits.

    The parameters are abduce's options.
    """

    def __init__(
        self,
        hypotheses: int | str = "auto",
        *,
        tolerance: float = 0.0,
        attempts: int | None = None,
        eps: float = 0.1,
        delta: float = 0.05,
        bins: int | None = None,
        negations: bool = False,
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        problem = self._problems(X, y, sample_weight, None, self.get_params())[1]
        with configured("induce", problem, False, {})[1] as control:
            self.classifier_ = learn(problem, control)
        if not len(self.classifier_):
            warnings.warn(spelled(none_found(self.classifier_)), stacklevel=2)
        return self

    def explain(self, X: Any) -> "pd.Series[str]":  # noqa: N803
        """For each row, the hypothesis that fits it, if any does."""
        frame = self._frame(X, fitting=False)
        return self.classifier_.predict(frame)["hypothesis"]

    def predict(self, X: Any) -> Any:  # noqa: N803
        frame = self._frame(X, fitting=False)
        return self.classes_[(self.classifier_.fits(self.classifier_.read(frame)) >= 0).astype(int)]
