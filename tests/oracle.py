"""Brute force, written apart from the solvers: every description of a small table, in fractions."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from math import ceil

import numpy as np
import pandas as pd


def exact(number):
    return Fraction(str(number))


def score_weights(values, cases=None):
    cases = [Fraction(1)] * len(values) if cases is None else [exact(d) for d in cases]
    seen = [(d, exact(v)) for d, v in zip(cases, values, strict=True) if not pd.isna(v)]
    mean = sum(d * v for d, v in seen) / sum(d for d, _ in seen)
    raw = [0 if pd.isna(v) else d * (exact(v) - mean) for d, v in zip(cases, values, strict=True)]
    return np.array(raw, object) / sum(w for w in raw if w > 0)


def sides(cells, name, negations, missing_conditions, sets):
    """For each column side, its conditions as (name, operator, value, rows)."""
    gaps = cells.isna().to_numpy()
    presence = [(name, "is missing", None, gaps), (name, "is known", None, ~gaps)]
    found = value_sides(cells, name, negations)
    labels = sorted(cells.dropna().unique())
    if sets and cells.dtype.kind not in "if" and len(labels) > 2:
        subsets = (own for size in range(1, len(labels)) for own in combinations(labels, size))
        found.append([(name, "in", own, cells.isin(own).to_numpy()) for own in subsets])
    return found + [presence] * bool(missing_conditions and gaps.any())


def surcharge(cells):
    """For how many further conditions a set of these labels pays."""
    shares = cells.value_counts(normalize=True)
    return max(1, ceil((sum((p * (1 - p)) ** 0.5 for p in shares) - 1) / 0.6))


def value_sides(cells, name, negations):
    values = sorted(cells.dropna().unique())
    if cells.dtype.kind in "if":
        above = [(name, ">", v, (cells > v).to_numpy()) for v in values[:-1]]
        return [above, [(name, "<=", v, (cells <= v).to_numpy()) for v in values[:-1]]]
    found = [[(name, "==", v, (cells == v).to_numpy()) for v in values]]
    if negations and len(values) > 1:
        found += [[(name, "!=", v, (cells.notna() & (cells != v)).to_numpy())] for v in values]
    return found


@dataclass
class Described:
    conditions: list
    rows: np.ndarray

    @property
    def length(self):
        return len(self.conditions)

    def uses(self, name):
        return int(any(condition[0] == name for condition in self.conditions))

    def has(self, *condition):
        return int(any(own[:3] == condition for own in self.conditions))

    def total(self, weights):
        return sum(weights[self.rows], Fraction(0))


def descriptions(frame, columns, limit=None, negations=False, missing_conditions=True, sets=False):
    """Every description with a non-empty extent."""
    found = [Described([], np.ones(len(frame), bool))]
    scaling = negations, missing_conditions, sets
    for side in (side for name in columns for side in sides(frame[name], name, *scaling)):
        found += [
            Described([*known.conditions, condition], rows)
            for known, condition in product(found, side)
            if (limit is None or known.length < limit) and (rows := known.rows & condition[3]).any()
        ]
    return found


def optimum(candidates, value):
    """The best value and the fewest conditions that reach it, or None."""
    by_extent = {}
    for described in sorted(candidates, key=lambda d: d.length):
        by_extent.setdefault(described.rows.tobytes(), described)
    scored = [(value(described), -described.length) for described in by_extent.values()]
    return (max(scored)[0], -max(scored)[1]) if scored else None


def random_table(random, rows=None, columns=None, levels=5, labels="pqr", labelled=0.3):
    """Covariates x0, x1 ...; a 0/1 y, a numeric v, co-outcomes z0 and z1, and case weights d."""
    rows = rows or int(random.integers(5, 22))
    frame = pd.DataFrame(index=range(rows))
    for place in range(columns or random.integers(1, 4)):
        cells = pd.Series(random.integers(0, random.integers(2, levels + 1), rows), dtype=float)
        if random.random() < labelled:
            cells = cells.map(lambda value: labels[int(value) % len(labels)])
        frame[f"x{place}"] = cells.mask(random.random(rows) < random.choice([0, 0.2]))
    for name in ("y", "z0", "z1"):
        cells = (random.random(rows) < random.uniform(0.2, 0.8)).astype(float)
        cells[:2] = random.permutation(2)
        frame[name] = cells
    frame.loc[2:, "z1"] = frame.z1[2:].mask(random.random(rows - 2) < 0.2)
    frame["v"] = np.append(
        [0.5, 1.5, 2.25], random.normal(size=rows - 3).round(random.choice([1, 14]))
    )
    frame["d"] = np.append([1, 2], random.choice([0, 0.5, 1, 1.3, 1 / 3], rows - 2))
    return frame


def covariates(frame):
    return [name for name in frame if name.startswith("x")]


@dataclass
class Case:
    """A random problem with its feasible descriptions."""

    frame: pd.DataFrame
    options: dict
    weights: np.ndarray
    feasible: list

    def problem(self, **more):
        import abduce

        return abduce.Problem.from_table(self.frame, **self.options | more)

    def cases(self):
        return self.frame.d if "weights" in self.options else None

    def check(self, result, feasible=None, value=None):
        """A result must have the optimum, one of its extents, and as few conditions as promised."""
        feasible = self.feasible if feasible is None else feasible
        value = value or (lambda described: described.total(self.weights))
        best = optimum(feasible, lambda described: round(float(value(described)), 10))
        if best is None:
            assert result.status == "infeasible"
            return
        assert result.status == "optimal"
        assert abs(result.objective - best[0]) < 1e-8
        assert abs(result.bound - best[0]) < 1e-8
        same = [d.length for d in feasible if np.array_equal(d.rows, result.best.mask)]
        assert len(result.best.conditions) == min(same)
        if result.max_conditions is not None:
            assert min(same) == best[1]
        assert np.array_equal(result.best.covers(self.frame), result.best.mask)


def random_case(
    seed, floors=True, numeric=True, weights=True, limits=(1, 2, 3, None, None), sets=False, **shape
):
    random = np.random.default_rng(seed)
    frame = random_table(random, **shape)
    target = "v" if numeric and random.random() < 0.3 else "y"
    limit, negations = random.choice(limits), bool(random.random() < 0.25)
    options = {"target": target, "max_conditions": limit or "any", "negations": negations}
    options |= {"co_outcomes": ["z0", "z1"], "exclude": [n for n in "yvd" if n != target]}
    if weights and random.random() < 0.3:
        options["weights"] = "d"
    options["missing_conditions"] = gaps = seed % 5 > 0
    options |= {"sets": True} if sets else {}
    every = descriptions(frame, covariates(frame), limit, negations, gaps, sets)
    case = Case(frame, options, None, every)
    case.weights = score_weights(frame[target], case.cases())
    if floors and random.random() < 0.6:
        chosen = ["z0", "z1"][: random.integers(1, 3)]
        options["ivanov"] = {
            name: float(random.choice([-0.1, 0, 0.1, 0.25, 0.5])) for name in chosen
        }
        for name, floor in options["ivanov"].items():
            own, least = (
                score_weights(frame[name], case.cases()),
                exact(floor) - Fraction(1, 10**12),
            )
            case.feasible = [d for d in case.feasible if d.total(own) >= least]
    if floors and random.random() < 0.3:
        options["min_size"] = size = int(random.integers(1, len(frame)))
        case.feasible = [d for d in case.feasible if d.rows.sum() >= size]
    return case
