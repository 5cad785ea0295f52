"""Subgroups whose mean rests on a few extreme rows."""

import numpy as np

from abduce.arrays import Mask
from abduce.options.spelling import spelled
from abduce.targets.figures import Means

_FEW, _FEW_SHARE = 5, 0.02
_FENCE = 3  # Tukey's, for values that are far out, in interquartile ranges


def _extremes(means: Means, rows: Mask, sign: int) -> Mask:
    """The fewest rows that supply over half of the subgroup's excess, if few and far out."""
    values, cases = sign * means.variable.values, means.design.cases.floats()
    excess = cases * (values - cases @ values / (cases.sum() or 1)) * rows
    few = min(max(_FEW, int(_FEW_SHARE * rows.sum())), len(rows))
    largest = np.argpartition(-excess, few - 1)[:few]
    largest = largest[np.argsort(-excess[largest])]
    enough, found = np.cumsum(excess[largest]) > excess.sum() / 2, np.zeros_like(rows)
    if excess.sum() > 0 and enough.any():
        chosen = largest[: enough.argmax() + 1]
        lower, upper = np.quantile(values, [0.25, 0.75])
        # Where most rows hold one value, every other value would be far out.
        spread = upper - lower or np.median(np.abs(values - upper)[values != upper])
        found[chosen] = values[chosen].min() > upper + _FENCE * spread
    return found


def carried_by_few(means: Means, rows: Mask, sign: int) -> tuple[str, ...]:
    """A remark on such rows, with the figures that are left without them."""
    if means.variable.binary or rows.all() or not (few := _extremes(means, rows, sign)).any():
        return ()
    count, rest, outside = int(few.sum()), means.of(rows & ~few), means.of(~rows)
    who = "One row supplies" if count == 1 else f"Just {count:,} rows supply"
    text = f"{who} most of this subgroup's score."
    if rest is not None and outside is not None:
        inside, other = (f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.4g}" for x in (rest, outside))
        text += (
            f" Without {'it' if count == 1 else 'them'}, the {means.word} inside is {inside}, "
            f"against {other} outside."
        )
    return (spelled(f"{text} With --ranks, no few rows can decide the answer."),)
