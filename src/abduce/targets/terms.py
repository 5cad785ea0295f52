"""Columns as the terms of a regression: lines, curves, labels, and the pairs that interact."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.data.column import Column, plain
from abduce.errors import require
from abduce.fca.conditions import quoted

# Terms are chosen on, and cross-fitted models learn from, at most this many rows.
MOST_ROWS = 100_000
_COMMONEST_LABELS = 50
_MOST_PAIRED, _MOST_PAIRS, _ROWS_FOR_A_PAIR = 40, 4, 150
_MOST_LEAVES, _ROWS_FOR_A_LEAF = 8, 60

# Some columns of a design matrix, at the rows that are asked for.
Block = Callable[[Ints], Floats]


@dataclass(frozen=True, eq=False)
class Regressor:
    """One number for each row: a standardised ordered column, or 1 where a row has one code."""

    column: Column
    code: int | None = None  # -1 for a missing cell

    @property
    def name(self) -> str:
        name = quoted(self.column.name)
        if self.code is None:
            return name
        if self.code < 0:
            return f"{name} is missing"
        return f"{name} == {quoted(str(plain(self.column.values[self.code])))}"

    @cached_property
    def _line(self) -> Floats:
        """For each value, and last for a missing cell, which stands at the mean."""
        column, counts = self.column, self.column.counts()
        numbers = column.values if column.kind == "numeric" else np.arange(len(counts))
        values = numbers.astype(np.float64) / (float(np.abs(numbers).max()) or 1)
        values -= np.average(values, weights=counts)
        return np.append(values / (np.sqrt(np.average(values**2, weights=counts)) or 1), 0)

    @cached_property
    def _normal_scores(self) -> Floats:
        """On these, a long tail is as easy to follow as any other part of the column."""
        from scipy.special import ndtri

        counts = self.column.counts()
        return ndtri((np.cumsum(counts) - counts / 2) / counts.sum())  # type: ignore[no-any-return]

    @property
    def bends(self) -> bool:
        return self.code is None and len(self.column.values) > 2

    def at(self, rows: Ints) -> Floats:
        codes = self.column.codes[rows]
        return np.asarray(self._line[codes] if self.code is None else codes == self.code, float)

    def curve(self, knots: int, rows: Ints) -> Floats:
        """A natural cubic spline, as the weight of each knot. The knots are at quantiles."""
        from scipy.interpolate import CubicSpline

        codes = self.column.codes[rows]
        if not self.bends:
            high = codes == (1 if self.code is None else self.code)
            return np.column_stack([~high, high]).astype(np.float64)
        scores, running = self._normal_scores, np.cumsum(self.column.counts())
        if len(scores) > knots:
            places = np.searchsorted(running, np.linspace(0, running[-1], knots))
            at = scores[np.unique(places)]
        else:
            at = scores
        spline = CubicSpline(at, np.eye(len(at)), bc_type="natural")
        few = len(scores) < len(codes)
        return (spline(scores)[codes] if few else spline(scores[codes])) * (codes >= 0)[:, None]


def terms_of(column: Column) -> list[Regressor]:
    """A term for an ordered column, or for each common label; and one for missing cells."""
    column = column.compacted()
    counts, terms = column.counts(), []
    if column.ordered and len(counts) > 1:
        terms = [Regressor(column)]
    elif len(counts) > 1:
        codes = np.argsort(-counts, kind="stable")[:_COMMONEST_LABELS] if len(counts) > 2 else [1]
        terms = [Regressor(column, int(code)) for code in codes]
    return terms + [Regressor(column, -1)] * bool(0 < counts.sum() < len(column.codes))


def matrix(blocks: Sequence[Block], rows: Ints) -> Floats:
    """The blocks side by side, after a constant."""
    return np.column_stack([np.ones(len(rows)), *(block(rows) for block in blocks)])


def thinned(rows: Ints) -> Ints:
    if len(rows) <= MOST_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))


def _knots(rows: int) -> int:
    return int(np.clip(rows ** (1 / 3) / 1.5, 3, 16))


def _left_by(terms: Floats, responses: Floats) -> Floats:
    """The residuals of least squares."""
    from scipy.linalg import pinvh

    return responses - terms @ (pinvh(terms.T @ terms, rtol=1e-11) @ (terms.T @ responses))


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-12 * np.abs(values).max(axis=0), spread, np.inf)  # type: ignore[no-any-return]


def _strongest(terms: list[Regressor], responses: Floats, rows: Ints, most: int) -> list[Regressor]:
    if len(terms) <= most:
        return terms
    targets = _standardised(responses)
    ties = [np.abs(_standardised(term.at(rows)) @ targets).max() for term in terms]
    return [terms[place] for place in np.sort(np.argsort(ties, kind="stable")[::-1][:most])]


def _surface(first: Regressor, second: Regressor, knots: int, rows: Ints) -> Floats:
    cells = first.curve(knots, rows)[:, :, None] * second.curve(knots, rows)[:, None, :]
    return np.column_stack([first.at(rows) * second.at(rows), cells.reshape(len(rows), -1)])


def _interactions(
    terms: list[Regressor], blocks: list[Block], responses: Floats, rows: Ints
) -> Iterator[Block]:
    """Surfaces for the few pairs whose product clearly explains what the blocks leave."""
    from scipy.special import ndtri

    terms = _strongest(terms, responses, rows, _MOST_PAIRED)
    names = np.array([term.column.name for term in terms])
    pairs = np.argwhere(np.triu(names[:, None] != names))
    if not len(pairs) or len(rows) < _ROWS_FOR_A_PAIR:
        return
    values = _standardised(np.column_stack([term.at(rows) for term in terms]))
    evidence = np.zeros(len(pairs))
    for left in _standardised(_left_by(matrix(blocks, rows), responses)).T:
        products = values * left[:, None]
        z = np.abs(products.T @ values) / np.sqrt((products**2).T @ values**2 + 1e-9)
        evidence = np.maximum(evidence, z[tuple(pairs.T)])
    for place in np.argsort(-evidence)[: min(_MOST_PAIRS, len(rows) // _ROWS_FOR_A_PAIR)]:
        if evidence[place] > -ndtri(0.01 / len(pairs)):
            first, second = (terms[own] for own in pairs[place])
            yield partial(_surface, first, second, min(4, _knots(len(rows) // 4)))


def _leaves(tree: Any, terms: list[Regressor], rows: Ints) -> Floats:
    leaves = tree.apply(np.column_stack([term.at(rows) for term in terms]))
    return np.asarray(leaves[:, None] == np.flatnonzero(tree.tree_.children_left < 0), float)


def _boxes(
    terms: list[Regressor], blocks: list[Block], responses: Floats, rows: Ints
) -> Iterator[Block]:
    """A small tree's leaves, if they clearly add to the blocks: no curve follows a sharp edge."""
    from scipy.special import chdtri

    terms, count = _strongest(terms, responses, rows, _MOST_PAIRED), len(rows) // _ROWS_FOR_A_LEAF
    if count < 2 or not terms:
        return
    tree = require("sklearn.tree", "sklearn").DecisionTreeRegressor(
        max_leaf_nodes=min(count, _MOST_LEAVES), min_samples_leaf=0.02, random_state=0
    )
    tree.fit(np.column_stack([term.at(rows) for term in terms]), _standardised(responses))
    block, without = partial(_leaves, tree, terms), matrix(blocks, rows)
    before = _standardised(_left_by(without, responses))
    after = _left_by(np.column_stack([without, block(rows)]), before)
    # The tree chose its cuts on these rows, so each leaf counts as three terms.
    if ((before**2 - after**2).sum(axis=0) > chdtri(3 * tree.get_n_leaves(), 0.01)).any():
        yield block


def chosen_blocks(columns: Sequence[Column], responses: Floats, most: int) -> list[Block]:
    """A model for several responses at once: what matters to one of them is kept for all.

    It has up to `most` lines and labels, and about as many terms again for the columns that bend.
    """
    from scipy.special import chdtrc

    rows = thinned(np.arange(len(responses)))
    responses, knots = responses[rows], _knots(len(rows))
    terms = [term for column in columns for term in terms_of(column)]
    kept = _strongest(terms, responses, rows, most)
    blocks: list[Block] = [term.at for term in kept]
    left = _standardised(_left_by(matrix(blocks, rows), responses))
    chances = {}
    for term in (term for term in terms if term.bends):
        curve = matrix([term.at, partial(term.curve, knots)], rows)
        explained = len(rows) * left.var(axis=0) - (_left_by(curve, left) ** 2).sum(axis=0)
        chances[term] = chdtrc(curve.shape[1] - 3, max(explained.max(), 0))
    bent = sorted((term for term in chances if chances[term] < 0.01), key=chances.__getitem__)
    blocks += [partial(term.curve, knots) for term in bent[: max(1, most // knots)]]
    blocks += list(_interactions(kept, blocks, responses, rows))
    return [*blocks, *_boxes(kept, blocks, responses, rows)]


def held_fixed(columns: Sequence[Column], response: Floats) -> Any:
    """The matrix that holds columns fixed: every curve and every label, and clear interactions.

    It is sparse if a column has many labels.
    """
    everyone = np.arange(len(response))
    many = [c for c in columns if not c.ordered and len(c.values) > _COMMONEST_LABELS]
    terms = [term for c in columns if c not in many for term in terms_of(c)]
    bending = [term for term in terms if term.bends]
    # The curves together take at most a tenth of the rows' freedom.
    knots = min(_knots(len(everyone)), len(everyone) // (10 * len(bending) or 1))
    blocks: list[Block] = [term.at for term in terms]
    blocks += [partial(term.curve, knots) for term in bending if knots > 2]
    rows = thinned(everyone)
    dense = matrix([*blocks, *_interactions(terms, blocks, response[rows, None], rows)], everyone)
    if not many:
        return dense
    from scipy import sparse

    labels = (sparse.csr_array((np.ones(len(everyone)), (everyone, c.codes))) for c in many)
    return sparse.hstack([sparse.csr_array(dense), *labels], format="csr")
