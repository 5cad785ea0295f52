"""Plots. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from abduce.arrays import Mask
from abduce.data.cells import plain
from abduce.data.column import Column
from abduce.discovery.paths import TradeOff
from abduce.errors import InputError, printable, require
from abduce.fca.conditions import Condition
from abduce.problem.solution import Solution, Subgroup
from abduce.report.blocks import number
from abduce.report.figures import value_words
from abduce.report.solutions import objective_name

if TYPE_CHECKING:
    from abduce.baseline.comparison import Comparison
    from abduce.inference.verdict import Verdict

Axes = Any

INSIDE, OUTSIDE, ACCENT, INK = "#1f6fb2", "#c3cad3", "#d1600f", "#27303a"
_BARS, _LABELS = 24, 12


def _literal(text: Any, most: int = 60) -> str:
    """Text that matplotlib sets as typed, and not as mathematics."""
    shown = printable(str(text))
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def _axes(ax: Axes, title: str, x: str = "", y: str = "") -> Axes:
    ax = (
        require("matplotlib.pyplot", "report").subplots(layout="constrained")[1]
        if ax is None
        else ax
    )
    ax.set_title(
        "\n".join(map(_literal, textwrap.wrap(title, 44, max_lines=2))),
        loc="left",
        fontsize="medium",
        fontweight="bold",
    )
    ax.set(xlabel=_literal(x), ylabel=_literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def rates(result: Solution, ax: Axes = None) -> Axes:
    """What the question compares, such as the target's rate, inside and outside each subgroup."""
    subgroups = result.subgroups[:_LABELS]
    pairs = [(s.figures.inside, s.figures.outside) for s in subgroups]
    ax = _axes(ax, "Inside and outside", subgroups[0].figures.measure if subgroups else "")
    values = np.array([[figure.value for figure in pair] for pair in pairs], float).reshape(-1, 2)
    places = np.arange(len(subgroups))
    for side, (label, colour) in enumerate((("inside", INSIDE), ("outside", OUTSIDE))):
        bars = ax.barh(
            places + 0.4 * side - 0.2,
            np.nan_to_num(values[:, side]),
            0.36,
            color=colour,
            label=label,
        )
        ax.bar_label(bars, [value_words(pair[side]) for pair in pairs], padding=3)
    if len(subgroups) == 1:
        ax.set_yticks([-0.2, 0.2], ["inside", "outside"])
    else:
        ax.set_yticks(places, [f"subgroup {place + 1}" for place in places])
        ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
    if pairs and pairs[0][0].unit != "number":
        ax.xaxis.set_major_formatter("{x:.0%}")
    ax.margins(x=0.2)
    ax.invert_yaxis()
    return ax


def _histogram(ax: Axes, column: Column, met: Mask) -> Axes:
    """Bars that end at the threshold. Far outliers go into the end bars."""
    counts, dated = column.counts(), column.kind == "date"
    to_numbers = require("matplotlib.dates", "report").date2num if dated else np.float64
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
    parts, weights = zip(
        *((np.clip(values[s], low, high), counts[s]) for s in (met, ~met)), strict=True
    )
    ax.hist(parts, edges, weights=weights, stacked=True, color=[INSIDE, OUTSIDE], rwidth=0.92)
    ax.axvline(edge, color=INK, linewidth=1)
    if low > values[0] or high < values[-1]:
        ax.set_xlabel(f"{ax.get_xlabel()} (end bars hold the outliers)")
    if column.duration:
        ax.xaxis.set_major_formatter(lambda seconds, _: column.shown(seconds))
    if dated:
        ax.xaxis_date()
        ax.tick_params(axis="x", labelrotation=30)
    return ax


def condition(subgroup: Subgroup, place: int = 0, ax: Axes = None) -> Axes:
    """One of a subgroup's conditions, on the distribution of its column."""
    own: Condition = subgroup.conditions[place]
    column = subgroup.problem.table.column(own.column).compacted()
    counts, met = column.counts(), own.selects(column)
    if column.kind in ("numeric", "date"):
        return _histogram(_axes(ax, str(own), own.column, "rows"), column, met)
    ax = _axes(ax, str(own), "rows")
    shown = np.arange(len(counts))
    if not column.ordered:
        shown = np.sort(np.lexsort((-counts, met != (own.op == "==")))[:_LABELS])
    ax.barh(np.arange(len(shown)), counts[shown], color=np.where(met[shown], INSIDE, OUTSIDE))
    ticks = np.arange(0, len(shown), -(-len(shown) // _LABELS))
    ax.set_yticks(ticks, [_literal(plain(column.values[shown[tick]]), 24) for tick in ticks])
    ax.invert_yaxis()
    return ax


def roc(result: Solution, ax: Axes = None) -> Axes:
    """The subgroups in ROC space. For any target, the axes are its weights below and above the
    mean.
    """
    binary = result.problem.target.labels is not None
    axes = (
        ("negatives", "positives") if binary else ("weight below the mean", "weight above the mean")
    )
    ax = _axes(ax, "ROC space", *(f"share of {name} covered" for name in axes))
    ax.plot([0, 1], [0, 1], color=OUTSIDE)
    for place, subgroup in enumerate(result.subgroups, 1):
        weights = subgroup.problem.target.weights.floats() * subgroup.problem.binding.sign
        sides = np.maximum([-weights, weights], 0)
        x, y = sides @ subgroup.mask / np.maximum(sides.sum(axis=1), 1e-300)
        ax.plot([x, x], [x, y], color=INSIDE, linestyle=":")
        ax.scatter(x, y, color=INSIDE, zorder=3, clip_on=False)
        label = str(place) if len(result.subgroups) > 1 else f"score {number(subgroup.score)}"
        ax.annotate(label, (x, y), xytext=(0, 7), textcoords="offset points", ha="center")
    ax.set(xlim=(0, 1), ylim=(0, 1))
    return ax


def path(result: TradeOff, ax: Axes = None) -> Axes:
    """The best score against the number of conditions, or against the floor."""
    points = [(p, p.subgroup.objective) for p in result.points if p.subgroup is not None]
    values = np.array([value for _, value in points])
    if result.over == "length":
        ax = _axes(ax, "What brevity costs", "most conditions", objective_name(result.problem))
        ax.plot(values, "o-", color=INSIDE)
        ax.set_xticks(
            range(len(points)), [str(point.max_conditions or "any") for point, _ in points]
        )
        return ax
    ax = _axes(ax, "The trade-off", f"floor on {result.co_outcome}", "score")
    floors = np.array([point.co_score for point, _ in points])
    reached = np.array([point.lambdas is not None for point, _ in points], bool)
    ax.step(floors, values, where="pre", color=OUTSIDE)
    ax.scatter(
        floors[~reached], values[~reached], color=INSIDE, s=14, zorder=3, label="a floor alone"
    )
    ax.scatter(floors[reached], values[reached], color=ACCENT, zorder=4, label="some lambda too")
    ax.legend(frameon=False, title="reached by")
    return ax


def cross_validation(result: Solution, ax: Axes = None) -> Axes:
    """The held-out score of every method and length that `regularize="auto"` tried."""
    tuning = result.fits[0].tuning if result.fits else None
    if tuning is None:
        raise InputError('This result was not tuned. Solve it with regularize="auto".')
    ax = _axes(ax, "Cross-validation", "most conditions", "held-out score")
    lengths = list(dict.fromkeys(setting.length for setting in tuning.settings))
    for label in dict.fromkeys(setting.label for setting in tuning.settings):
        ax.plot(
            tuning.means[[s.label == label for s in tuning.settings]],
            ".-",
            label=label,
            linewidth=1,
        )
    chosen = tuning.settings.index(tuning.chosen)
    x, y = lengths.index(tuning.chosen.length), tuning.means[chosen]
    ax.errorbar(x, y, tuning.errors[chosen], fmt="o", color=INK, capsize=3, label="chosen")
    ax.set_xticks(range(len(lengths)), [str(length or "any") for length in lengths])
    ax.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def null_distribution(result: "Verdict", ax: Axes = None) -> Axes:
    """The best value in each permutation, beside the observed one."""
    values = np.array(getattr(result.test, "distribution", ()))
    if not len(values):
        raise InputError("The null distribution was not kept. Test with distribution=True.")
    ax = _axes(
        ax,
        "If there were nothing to find",
        f"best {objective_name(result.problem)}",
        "permutations",
    )
    ax.hist(values[np.isfinite(values)], 30, color=OUTSIDE)
    ax.axvline(result.solution.objective, color=ACCENT, label=f"observed, p = {result.p_value:.3g}")
    ax.margins(y=0.2)
    ax.legend(framealpha=1, edgecolor="white", loc="upper left")
    return ax


def stability(result: "Verdict", ax: Axes = None) -> Axes:
    """How often each column is in the best description of a bootstrap sample."""
    if result.stability is None:
        raise InputError("Stability was not measured. Test with bootstraps=200, say.")
    ax = _axes(ax, "Stability", "share of bootstrap samples that use it")
    shares = result.stability.columns.head(_LABELS)
    ax.barh(range(len(shares)), shares, color=INSIDE)
    ax.set_yticks(range(len(shares)), [_literal(name, 24) for name in shares.index])
    ax.set_xlim(0, 1)
    ax.invert_yaxis()
    return ax


def risk(result: "Comparison", ax: Axes = None) -> Axes:
    """The sampled classifier's risk against the number of hypotheses."""
    ax = _axes(ax, "Risk of the sampled classifier", "hypotheses", "share predicted wrongly")
    ax.plot(result.empirical_curve, color=OUTSIDE, label="training rows")
    ax.plot(result.test_curve, color=INSIDE, label="test rows")
    if result.solution.best is not None:
        ax.axhline(
            result.entries[-1].test_risk,
            color=ACCENT,
            linestyle="--",
            label="exact subgroup, test rows",
        )
    ax.set_xscale("symlog", linthresh=1)
    ax.set(xlim=(0, max(1, len(result.classifier))), ylim=(0, None))
    ax.legend(frameon=False)
    return ax
