"""Plots. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

from typing import TYPE_CHECKING

import numpy as np

from abduce.discovery.paths import TradeOff
from abduce.errors import InputError
from abduce.problem.solution import Solution
from abduce.report.blocks import number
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
from abduce.report.columns import condition
from abduce.report.figures import value_words
from abduce.report.findings import findings
from abduce.report.solutions import objective_name

if TYPE_CHECKING:
    from abduce.baseline.comparison import Comparison
    from abduce.inference.verdict import Verdict

__all__ = [
    "condition",
    "cross_validation",
    "intervals",
    "null_distribution",
    "path",
    "rates",
    "risk",
    "roc",
    "stability",
]


def rates(result: Solution, ax: Axes = None) -> Axes:
    """What the question compares, such as the target's rate, inside and outside each subgroup."""
    subgroups = result.subgroups[:LABELS]
    pairs = [(s.figures.inside, s.figures.outside) for s in subgroups]
    ax = titled(ax, "Inside and outside", subgroups[0].figures.measure if subgroups else "")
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
    if pairs:
        in_unit(ax.xaxis, pairs[0][0])
    ax.margins(x=0.2)
    ax.invert_yaxis()
    return ax


def intervals(result: "Solution | Verdict", place: int = 0, ax: Axes = None) -> Axes:
    """A forest plot of one subgroup's table: of the held-out rows, if there are any."""
    finding = findings(result)[place]
    figures = finding.figures
    # Shares and their differences can stand on one axis; a ratio needs its own.
    ratios = figures.inside.unit == "ratio"
    shown = [f for f in figures.all if f.interval and (f.unit == "ratio") == ratios]
    title = f"Subgroup {place + 1}" if len(findings(result)) > 1 else "Figures"
    rows = "held-out rows" if finding.held_out else "the same rows"
    ax = titled(
        ax, f"{title}, on {rows}", "estimate and 95% interval" if figures.parts else figures.measure
    )
    for row, figure in enumerate(shown):
        colour = (
            ACCENT if figure in figures.contrasts else INK if figure in figures.parts else INSIDE
        )
        error_bars(ax, [figure], [row], color=colour)
        text = value_words(figure)
        ax.annotate(
            text,
            (figure.value, row),
            xytext=(0, 5),
            textcoords="offset points",
            ha="center",
            fontsize="small",
        )
    ax.axvline(float(ratios), color=OUTSIDE, zorder=0)
    labelled(ax, range(len(shown)), [figure.name for figure in shown])
    ax.set_ylim(len(shown) - 0.5, -0.8)
    in_unit(ax.xaxis, figures.inside)
    return ax


def roc(result: Solution, ax: Axes = None) -> Axes:
    """The subgroups in ROC space. For any target, the axes are its weights below and above the
    mean.
    """
    binary = result.problem.target.labels is not None
    axes = (
        ("negatives", "positives") if binary else ("weight below the mean", "weight above the mean")
    )
    ax = titled(ax, "ROC space", *(f"share of {name} covered" for name in axes))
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
        ax = titled(ax, "What brevity costs", "most conditions", objective_name(result.problem))
        ax.plot(values, "o-", color=INSIDE)
        ax.set_xticks(
            range(len(points)), [str(point.max_conditions or "any") for point, _ in points]
        )
        return ax
    ax = titled(ax, "The trade-off", f"floor on {result.co_outcome}", "score")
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
    ax = titled(ax, "Cross-validation", "most conditions", "held-out score")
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
    ax = titled(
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
    ax = titled(ax, "Stability", "share of bootstrap samples that use it")
    shares = result.stability.columns.head(LABELS)
    ax.barh(range(len(shares)), shares, color=INSIDE)
    ax.set_yticks(range(len(shares)), [literal(name, 24) for name in shares.index])
    ax.set_xlim(0, 1)
    ax.invert_yaxis()
    return ax


def risk(result: "Comparison", ax: Axes = None) -> Axes:
    """The sampled classifier's risk against the number of hypotheses."""
    ax = titled(ax, "Risk of the sampled classifier", "hypotheses", "share predicted wrongly")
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
