"""A condition on its column: how the rows are spread along it, and how the outcome runs."""

from typing import Any

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.data.cells import plain
from abduce.data.column import Column
from abduce.errors import require
from abduce.problem.solution import Subgroup
from abduce.report.canvas import (
    ACCENT,
    INK,
    INSIDE,
    LABELS,
    OUTSIDE,
    Axes,
    error_bars,
    in_unit,
    labelled,
    literal,
    titled,
)

_BARS, _POINTS_A_SIDE, _FEWEST_ROWS = 24, 4, 15


def _histogram(ax: Axes, column: Column, met: Mask) -> Floats:
    """Bars that end at the threshold. Far outliers go into the end bars.

    Returns where each of the column's values is drawn.
    """
    counts, dated = column.counts(), column.kind == "date"
    to_numbers: Any = require("matplotlib.dates", "report").date2num if dated else np.float64
    values = np.asarray(to_numbers(column.values))
    below = np.count_nonzero(met == met[0])
    around = values[below - 1 : below + 1]
    edge, grain = around.mean(), np.diff(values).min() if len(values) > 1 else 1.0
    first, third = values[np.searchsorted(np.cumsum(counts), np.array([0.15, 0.85]) * counts.sum())]
    low = min(around[0], max(values[0], first - 2 * (third - first)))
    high = max(around[-1], min(values[-1], third + 2 * (third - first)))
    width = max(1, np.ceil((high - low) / _BARS / grain)) * grain
    steps = np.arange(np.floor((low - edge) / width), np.ceil((high - edge) / width) + 1)
    edges = (
        np.clip(edge + width * steps, low - grain / 2, high + grain / 2) if len(steps) > 1 else 1
    )
    drawn: Floats = np.clip(values, low, high)
    parts, weights = zip(*((drawn[side], counts[side]) for side in (met, ~met)), strict=True)
    ax.hist(parts, edges, weights=weights, stacked=True, color=[INSIDE, OUTSIDE], rwidth=0.92)
    ax.axvline(edge, color=INK, linewidth=1)
    if low > values[0] or high < values[-1]:
        ax.set_xlabel(f"{ax.get_xlabel()} (end bars hold the outliers)")
    if column.duration:
        ax.xaxis.set_major_formatter(lambda seconds, _: column.shown(seconds))
    if dated:
        ax.xaxis_date()
        ax.tick_params(axis="x", labelrotation=30)
    return drawn


def _stretches(counts: Ints, met: Mask) -> list[Ints]:
    """Runs of values with about equally many rows, none of which crosses the threshold."""
    runs = []
    for side in filter(len, (np.flatnonzero(met), np.flatnonzero(~met))):
        ends = np.cumsum(counts[side])
        points = min(max(ends[-1] // _FEWEST_ROWS, 1), _POINTS_A_SIDE)
        part = (2 * ends - counts[side]) * points // (2 * ends[-1])
        runs += [side[part == own] for own in np.unique(part)]
    return runs


def _outcome_along(
    ax: Axes, subgroup: Subgroup, groups: list[Mask], places: Floats, upright: bool
) -> None:
    """The outcome in each group of rows, on a second scale."""
    figures = [subgroup.problem.target.level(rows) for rows in groups]
    second = ax.twinx() if upright else ax.twiny()
    style = {"color": ACCENT, "markeredgecolor": "white", "markersize": 7}
    error_bars(second, figures, places, upright, **style)
    scale = second.yaxis if upright else second.xaxis
    in_unit(scale, figures[0])
    scale.set_label_text(literal(subgroup.figures.measure, 36), color=ACCENT)
    scale.set_tick_params(colors=ACCENT)
    second.spines["top" if upright else "right"].set_visible(False)


def condition(subgroup: Subgroup, place: int = 0, ax: Axes = None) -> Axes:
    """One of a subgroup's conditions on its column's distribution, with the outcome along it."""
    own, table = subgroup.conditions[place], subgroup.problem.table
    column, covered = table.column(own.column).compacted(), own.covers(table)
    counts = column.counts()
    met = np.bincount(column.codes[covered & column.observed], minlength=len(counts)) > 0
    if met.all() or not met.any():
        # The condition tells known cells from missing ones.
        groups, names = [column.observed, ~column.observed], ["known", "missing"]
    elif column.kind in ("numeric", "date"):
        ax = titled(ax, str(own), own.column, "rows")
        drawn, runs = _histogram(ax, column, met), _stretches(counts, met)
        middles = np.array([np.average(drawn[run], weights=counts[run]) for run in runs])
        _outcome_along(ax, subgroup, [np.isin(column.codes, run) for run in runs], middles, True)
        return ax
    else:
        shown = np.arange(len(counts))
        if not column.ordered:
            shown = np.sort(np.lexsort((-counts, met != (2 * met.sum() <= len(met))))[:LABELS])
        groups = [column.codes == code for code in shown]
        names = [plain(value) for value in column.values[shown]]
    ax = titled(ax, str(own), "rows")
    sizes = {place: int(rows.sum()) for place, rows in enumerate(groups) if rows.any()}
    colours = [INSIDE if covered[groups[place]].any() else OUTSIDE for place in sizes]
    ax.barh(list(sizes), list(sizes.values()), color=colours)
    ticks = range(0, len(groups), -(-len(groups) // LABELS))
    labelled(ax, ticks, [names[tick] for tick in ticks])
    if len(sizes) <= 3 * LABELS:
        _outcome_along(
            ax, subgroup, [groups[n] for n in sizes], np.array(list(sizes), float), False
        )
    return ax
