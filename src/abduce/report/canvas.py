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
_TITLE = {"loc": "left", "fontsize": "medium", "fontweight": "bold"}
_FLUSH_RIGHT = {"x": 1, "horizontalalignment": "right"}
LABELS = 12  # the most that fit along an axis


def literal(text: Any, most: int = 60) -> str:
    """Text that matplotlib sets as typed, and not as mathematics."""
    shown = printable(str(text))
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def titled(ax: Axes, title: str, x: str = "", y: str = "") -> Axes:
    ax = (
        require("matplotlib.pyplot", "report").subplots(layout="constrained")[1]
        if ax is None
        else ax
    )
    ax.set_title("\n".join(map(literal, textwrap.wrap(title, 44, max_lines=2))), **_TITLE)
    ax.set(xlabel=literal(x), ylabel=literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def labelled(ax: Axes, places: Sequence[int], labels: Sequence[Any]) -> None:
    """Name the lines of a plot from the top down. A title then needs the room above the names."""
    ax.set_yticks(places, [literal(label, 28) for label in labels])
    ax.invert_yaxis()
    ax.set_title(ax.get_title("left"), **_TITLE | _FLUSH_RIGHT)


def subtitled(ax: Axes, line: str) -> Axes:
    title = ax.get_title("left")
    ax.set_title(f"{title}\n{line}", **_TITLE | (_FLUSH_RIGHT if ax.yaxis_inverted() else {}))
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
