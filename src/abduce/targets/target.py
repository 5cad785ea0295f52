"""The seam for kinds of question. Nothing outside a target's file asks which target it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.targets.design import Design
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Curves, Figure, Figures, Means
from abduce.targets.models import Model
from abduce.targets.variables import Variable
from abduce.targets.weights import Weights, contrast


@dataclass(frozen=True)
class Null:
    """A hypothesis under which the cells of some columns may be permuted."""

    name: str
    moved: tuple[str, ...]
    hypothesis: str
    meaning: str  # what rejecting it shows
    fixed: tuple[str, ...] = ()  # cells move only between rows that agree in these columns


class Target(ABC):
    """A question on the rows of one table. Every resample gets a new one, and so is refitted.

    A target may build on `inner`: the one that the options ask for before it in the catalogue.
    """

    # Whether it fits a model on the covariates, so that scoring a table means reading them all.
    models_covariates: ClassVar[bool] = False
    method: ClassVar[str] = ""  # what it adds to the methods section of a paper

    def __init__(self, design: Design, inner: "Target | None") -> None:
        self.design, self.table, self.options = design, design.table, design.options
        self.sign = -1 if self.options.direction == "low" else 1
        self._inner = inner

    # Before there is a table.

    @staticmethod
    @abstractmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        """Its own columns, each with its role. Empty, unless the options ask for this target."""

    @classmethod
    def asked(cls, options: QuestionOptions) -> bool:
        return bool(cls.columns(options))

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        """Why it does not combine with the other options."""
        return ()

    @classmethod
    def unusable(cls, table: Table, options: QuestionOptions) -> Iterable[tuple[str, Mask]]:
        """Of all rows in the table's source, those to drop, after words that say which they are."""
        for name, _ in cls.columns(options):
            yield f"without a value for {name!r}", ~table.whole(name).observed

    # From rows to weights.

    @property
    def inner(self) -> "Target":
        if self._inner is None:
            raise InputError("Name the outcome with --target.")
        return self._inner

    @property
    def outcome(self) -> Variable:
        """The outcome as it was recorded."""
        return self.inner.outcome

    @property
    def measured(self) -> Variable:
        """What groups are compared on: the outcome, or something made from it."""
        return self.inner.measured

    @cached_property
    def model(self) -> Model:
        """How they are compared on it."""
        return self.inner.model

    @property
    @abstractmethod
    def response(self) -> Floats:
        """The number for each row whose mean should be high in the subgroup, in its own units."""

    @property
    def labels(self) -> Mask | None:
        """The rows to be covered, if the question is about the rate of a 0/1 outcome."""
        return None

    @property
    def centred(self) -> bool:
        """Whether the weights compare rows with their mean, so that the whole table scores 0."""
        return True

    def check(self) -> None:
        """Raise now what would go wrong later."""
        if not self.table.resampled:
            self.check_columns()
        if not self.weights.mass and not self.table.resampled:
            raise InputError(f"{self.why_flat}, so no subgroup can differ from the rest.")

    def check_columns(self) -> None:
        """Refuse a table that cannot answer the question. A resample is never refused."""
        if self._inner is not None:
            self._inner.check_columns()

    @property
    def why_flat(self) -> str:
        """The reason, should all weights be 0."""
        return f"The target {self.outcome.name!r} is constant"

    def response_among(self, cases: Weights) -> Floats:
        """A positive multiple of the response, if the rows count by `cases`."""
        return self.response

    def weights_among(self, cases: Weights) -> Weights:
        """The weights w, if the rows count by `cases`. A score is their sum over a subgroup."""
        return contrast(self.sign * self.response_among(cases), cases) or Weights(0 * cases.whole)

    @cached_property
    def weights(self) -> Weights:
        return self.weights_among(self.design.cases)

    def excess(self, cases: Weights) -> float:
        """What a score of 1 is in the response's units: the sum of the positive d (v - mean)."""
        shares, values = cases.floats(), self.response
        # A second centring restores the digits lost to very heavy rows.
        for _ in range(2):
            values = values - shares @ values / (shares.sum() or 1)
        return float(shares @ np.maximum(values, 0))

    # A subgroup's figures.

    @property
    def words(self) -> str:
        """What is high or low, such as "vote = Dole"."""
        return quoted(self.outcome.name) if self.options.each_class else self.outcome.words

    @property
    def methods(self) -> tuple[str, ...]:
        """Its own sentence, after those of the targets that it builds on."""
        before = self._inner.methods if self._inner else ()
        return (*before, self.method) if self.method else before

    @property
    def means(self) -> Means:
        return Means(self.measured, self.design)

    @abstractmethod
    def figures(self, rows: Mask) -> Figures:
        """Of these rows, and of the others."""

    def level(self, rows: Mask) -> Figure:
        """What the question compares, in these rows alone."""
        return replace(self.figures(rows).inside, rows=int(np.count_nonzero(rows)))

    def curves(self, rows: Mask) -> tuple[Curves, ...]:
        """What a page draws beside the figures."""
        return ()

    def effects(self, rows: Mask) -> tuple[float | None, float | None] | None:
        """If the question is about an effect: its size in these rows, and in the others."""
        return None

    def lift(self, rows: Mask) -> float | None:
        """Inside over overall, where that means something."""
        return None

    # Tests.

    @abstractmethod
    def test(self, rows: Mask) -> tuple[str, Estimate]:
        """A quantity and its one-sided test, for a subgroup that was fixed without these rows."""

    @property
    def null(self) -> Null | None:
        """The hypothesis of its permutation test, or None if only a hold-out test is valid."""
        return None

    @property
    def permutes_by_default(self) -> bool:
        """Whether rejecting its null answers the question. If not, rows are held out.

        With more than two values, permutations also reject where only the spread differs.
        """
        if self.null is None:
            return False
        values = self.response
        return bool(np.isin(values, (values.min(), values.max())).all())

    @property
    def balanced_by(self) -> tuple[Floats, ...]:
        """What a random split keeps alike in its parts, the most important last.

        Never numbers that may tell where a row lies: both parts would then share the same chance
        findings, and the held-out one would confirm them.
        """
        return ()
