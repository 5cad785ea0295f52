"""How groups of rows are compared on an outcome: by plain means, or with columns held fixed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.targets.estimates import Cells, Estimate
from abduce.targets.figures import Curves, Exhibit, Figure, Means, Unit, claim_about
from abduce.targets.regression import Cox, LeastSquares, beside
from abduce.targets.weights import Weights

Groups = Mapping[str, Mask]
Fit = TypeVar("Fit")


class Wording(NamedTuple):
    measure: str  # of a group's level
    level_claim: str
    difference: str  # between two groups
    effect: str  # between two arms
    effect_measure: str
    effect_claim: str
    effect_remark: str
    interaction: str  # between two effects
    scale: str = ""  # on which these are tested


def sides(rows: Mask) -> dict[str, Mask]:
    return {"inside": rows, "outside": ~rows}


class Model(ABC):
    """Its cells always share out all the rows, some of them with the factor 0."""

    @property
    @abstractmethod
    def wording(self) -> Wording: ...

    @abstractmethod
    def holding(self, terms: Any) -> "Model":
        """The same, with these terms held fixed."""

    @abstractmethod
    def residuals(self, cases: Weights) -> Floats:
        """What each row has more of the outcome than the model expects, up to a constant."""

    @abstractmethod
    def effects(self, treated: Mask, cases: Weights) -> tuple[Floats, float]:
        """Numbers whose mean in any group follows a random treatment's effect there.

        They come times a factor, which may keep them whole, and with that factor.
        """

    @abstractmethod
    def contrast(self, cells: Cells, sign: int = 1) -> Estimate: ...

    @abstractmethod
    def difference(self, name: str, cells: Cells) -> Figure:
        """The contrast, as it is shown."""

    @abstractmethod
    def levels(self, groups: Groups) -> tuple[Figure, ...]:
        """Of groups that share out all the rows."""

    @property
    def remarks(self) -> tuple[str, ...]:
        """On how to read its levels."""
        return ()

    def exhibits(self, groups: Groups) -> tuple[Exhibit, ...]:
        return ()

    def curves(self, groups: Groups) -> tuple[Curves, ...]:
        return ()


class Latest(Generic[Fit]):
    """The latest fit, since a subgroup's figures are several contrasts in one model."""

    _kept: tuple[bytes, Fit] | None = None

    def of(self, groups: Sequence[Mask], fit: Callable[[], Fit]) -> Fit:
        key, kept = np.packbits(groups).tobytes(), self._kept
        if kept is None or kept[0] != key:
            kept = self._kept = key, fit()
        return kept[1]


def effect_by_influence(
    fit: LeastSquares | Cox, treated: Mask, cases: Weights
) -> tuple[Floats, float]:
    """The first coefficient plus each row's influence on it, in which a common effect cancels."""
    counted, first = treated[cases.whole > 0], np.eye(1, fit.terms.shape[1])[0]
    if counted.all() or not counted.any() or not fit.information.determines(first):
        return np.zeros(len(treated)), 1.0
    return fit.coefficients[0] + cases.floats().sum() * fit.influence(first), 1.0


@dataclass(frozen=True, eq=False)
class Plain(Model):
    means: Means

    @property
    def word(self) -> str:
        return self.means.word

    @property
    def wording(self) -> Wording:
        measure = f"{self.word} of {self.means.variable.words}"
        return Wording(
            measure,
            claim_about(f"the {measure} is "),
            "difference",
            "effect",
            f"effect on {self.means.variable.words}",
            claim_about(f"the treatment changes the {measure} by "),
            f"An effect is the treated {self.word} less the control's.",
            "difference of effects",
        )

    def holding(self, terms: Any) -> Model:
        return Linear(self.means, terms)

    def residuals(self, cases: Weights) -> Floats:
        return self.means.variable.values

    def effects(self, treated: Mask, cases: Weights) -> tuple[Floats, float]:
        """(y - mean y)(t/p - (1 - t)/(1 - p)), where p is the treated share."""
        values, weights = self.means.variable.values, cases.whole.astype(np.float64)
        total, arm = weights.sum(), weights @ treated
        product = (total * values - weights @ values) * (total * treated - arm)
        return product, max(1.0, float(arm * (total - arm)))

    def contrast(self, cells: Cells, sign: int = 1) -> Estimate:
        counted = [(factor, rows) for factor, rows in cells if factor]
        return self.means.design.contrast(self.means.variable.values, counted, sign)

    def _shown(self, name: str, cells: Cells) -> Figure:
        unit: Unit = "points" if self.means.variable.binary else "number"
        return Figure.of(name, self.contrast(cells), unit)

    def difference(self, name: str, cells: Cells) -> Figure:
        groups = [rows for factor, rows in sorted(cells, key=lambda cell: -cell[0]) if factor]
        if len(groups) == 2:
            return self.means.difference(name, *groups)
        return self._shown(name, cells)

    def levels(self, groups: Groups) -> tuple[Figure, ...]:
        return tuple(self.means.level(*group) for group in groups.items())


@dataclass(frozen=True, eq=False)
class Linear(Plain):
    """Least squares on the groups and the held terms. A level is that at the terms' average."""

    held: Any
    _latest: Latest[LeastSquares] = field(default_factory=Latest, init=False)

    @property
    def word(self) -> str:
        return f"adjusted {self.means.word}"

    def _fit(self, columns: list[Mask], cases: Weights) -> LeastSquares:
        return LeastSquares(beside(columns, self.held), self.means.variable.values, cases.floats())

    def residuals(self, cases: Weights) -> Floats:
        return self._fit([], cases).residuals

    def effects(self, treated: Mask, cases: Weights) -> tuple[Floats, float]:
        return effect_by_influence(self._fit([treated], cases), treated, cases)

    def contrast(self, cells: Cells, sign: int = 1) -> Estimate:
        design, (factors, groups) = self.means.design, zip(*cells, strict=True)
        fit = self._latest.of(groups, lambda: self._fit(list(groups), design.cases))
        average = self.held.T @ fit.cases / (fit.cases.sum() or 1)
        return fit.estimate(np.append(factors, sum(factors) * average), design, sign)

    def difference(self, name: str, cells: Cells) -> Figure:
        return self._shown(name, cells)

    def levels(self, groups: Groups) -> tuple[Figure, ...]:
        return tuple(self._level(where, groups) for where in groups)

    def _level(self, where: str, groups: Groups) -> Figure:
        cells = [(float(name == where), rows) for name, rows in groups.items()]
        figure = self._shown(f"{self.word} {where}", cells)
        figure = replace(figure, rows=int(np.count_nonzero(groups[where])))
        if figure.value is None or not self.means.variable.binary:
            return figure
        # A linear model can overshoot where a rate is near its ends.
        value, *ends = (min(max(x, 0), 1) for x in (figure.value, *(figure.interval or ())))
        interval = (ends[0], ends[1]) if ends else None
        return replace(figure, value=value, interval=interval, unit="share")
