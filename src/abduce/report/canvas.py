"""What the plots share: colours, titles, and figures drawn with their intervals."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abduce.errors import printable, require
from abduce.targets.figures import Figure

Axes = Any

INSIDE, OUTSIDE, ACCENT, INK = "#1f6fb2", "#c3cad3", "#d1600f", "#27303a"
LABELS = 12  # the most that fit along an axis


def literal(text: Any, most: int = 60) -> str:
    """Text that matplotlib sets as typed, and not as mathematics."""
    shown = printable(str(text))
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def titled(ax: Axes, title: str, x: str = "", y: str = "", width: int = 44) -> Axes:
    ax = (
        require("matplotlib.pyplot", "report").subplots(layout="constrained")[1]
        if ax is None
        else ax
    )
    ax.set_title(
        "\n".join(map(literal, textwrap.wrap(title, width, max_lines=3))),
        loc="left",
        fontsize="medium",
        fontweight="bold",
    )
    ax.set(xlabel=literal(x), ylabel=literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def error_bars(
    ax: Axes, figures: Sequence[Figure], places: ArrayLike, upright: bool = False, **style: Any
) -> None:
    values = np.array([figure.value for figure in figures], float)
    ends = np.array([f.interval or (f.value, f.value) for f in figures], float).reshape(-1, 2)
    reach, style = np.nan_to_num(np.abs(ends.T - values)), {"fmt": "o", "linewidth": 1.4} | style
    if upright:
        ax.errorbar(places, values, yerr=reach, **style)
    else:
        ax.errorbar(values, places, xerr=reach, **style)


def in_unit(axis: Any, figure: Figure) -> None:
    if figure.unit in ("share", "points"):
        axis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")
