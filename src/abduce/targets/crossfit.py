"""Nuisance models on the covariates. Each row is predicted by a model that has not seen it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import listing, require
from abduce.targets.design import Design
from abduce.targets.terms import MOST_ROWS, Block, chosen_blocks, matrix, thinned

# A long table can spare more rows from each fit, and so needs fewer fits.
_FOLDS, _FOLDS_IF_LONG, _LONG = 5, 3, 2_500
_MOST_TERMS = 150

Predictor = Callable[[Floats], Floats]


def ridge(terms: Floats, values: Floats, cases: Floats) -> Predictor:
    """Least squares with a slight penalty, for one response or several. The constant is free."""
    from scipy.linalg import solve

    weighted, penalty = terms * cases[:, None], np.eye(terms.shape[1])
    penalty[0, 0] = 0
    coefficients = solve(weighted.T @ terms + penalty, weighted.T @ values, assume_a="pos")
    # A far outlier in a covariate must not become one in the prediction.
    return lambda new: np.clip(new @ coefficients, values.min(axis=0), values.max(axis=0))


def logistic(terms: Floats, labels: Mask, cases: Floats) -> Predictor:
    linear = require("sklearn.linear_model", "sklearn")
    model = linear.LogisticRegression(solver="newton-cholesky", tol=1e-3)
    model.fit(terms, labels, sample_weight=cases)
    return lambda new: model.predict_proba(new)[:, 1]


def controls(design: Design) -> tuple[str, ...]:
    """The columns that a nuisance model holds fixed."""
    return (*design.covariates, *design.options.adjust)


def controls_words(design: Design) -> str:
    return listing(controls(design), 12) or "nothing"


@dataclass(frozen=True, eq=False)
class CrossFit:
    design: Design
    blocks: list[Block]

    @classmethod
    def of(cls, design: Design, responses: list[Floats], information: int) -> "CrossFit":
        """With terms for these responses: one for every ten of `information` rows."""
        columns = [design.table.column(name) for name in controls(design)]
        most = min(_MOST_TERMS, information // 10 + 1)
        return cls(design, chosen_blocks(columns, np.column_stack(responses), most))

    def _folds(self) -> Ints:
        """A sampling unit lies in one fold, and so do a resample's copies of a row."""
        design = self.design
        owners = design.units if design.options.unit else design.table.in_source
        distinct, owner = np.unique(owners, return_inverse=True)
        count = _FOLDS if len(distinct) <= _LONG else _FOLDS_IF_LONG
        return np.random.default_rng(0).permutation(len(distinct))[owner] % count

    def _parts(self) -> Iterator[tuple[Ints, list[Ints]]]:
        folds, counted = self._folds(), self.design.cases.floats() > 0
        for fold in range(folds.max() + 1):
            own, others = np.flatnonzero(folds == fold), np.flatnonzero((folds != fold) & counted)
            yield thinned(others), np.array_split(own, len(own) // MOST_ROWS + 1)

    def predictions(
        self, learn: Callable[[Floats, Ints, Floats], Predictor | None], width: int
    ) -> Floats | None:
        """`learn` gets some rows' terms, places and case weights. None if it ever gives up."""
        size, cases = self.design.table.rows, self.design.cases.floats()
        small = matrix(self.blocks, np.arange(size)) if size <= MOST_ROWS else None

        def terms(rows: Ints) -> Floats:
            return matrix(self.blocks, rows) if small is None else small[rows]

        predicted = np.zeros((size, width))
        for others, chunks in self._parts():
            if not len(others):
                return None
            predict = learn(terms(others), others, cases[others] / cases[others].mean())
            if predict is None:
                return None
            for rows in chunks:
                predicted[rows] = predict(terms(rows))
        return predicted
