"""A subgroup's figures as a table for a paper, and as a sentence."""

from collections.abc import Iterator
from math import floor, inf, log10

from abduce.report.blocks import Block, Grid, Text, percent
from abduce.report.exhibits import exhibit_grid
from abduce.targets.figures import Figure, Figures


def _number(figure: Figure, value: float) -> str:
    """One of a figure's numbers, to the digits that its interval supports."""
    if figure.unit == "share":
        return percent(value)
    if figure.unit == "points":
        return f"{100 * value:+.1f}" if value else "0"
    size = abs(value) / 10
    if figure.interval and figure.value is not None and figure.unit != "ratio":
        size = min(abs(end - figure.value) for end in figure.interval) or size
    places = 1 - floor(log10(size)) if 0 < size < inf else 0
    if not -9 < places < 9:
        return f"{value:.3g}"
    return f"{round(value, max(places, 0)) + 0.0:,.{max(places, 0)}f}"


def value_words(figure: Figure) -> str:
    if figure.value is None:
        return "-"
    return _number(figure, figure.value) + " points" * (figure.unit == "points")


def interval_words(figure: Figure) -> str:
    return " to ".join(_number(figure, end) for end in figure.interval or ()) or "-"


def figure_blocks(figures: Figures) -> Iterator[Block]:
    lines = [
        (
            f.name,
            value_words(f),
            interval_words(f),
            "" if f.rows is None else f"{f.rows:,}",
            f.remark,
        )
        for f in figures.all
    ]
    width = 4 + any(figure.remark for figure in figures.all)
    header = ("", "estimate", "95% interval", "rows", "")
    yield Grid(header[:width], [line[:width] for line in lines], "<>>><"[:width])
    yield from map(exhibit_grid, figures.exhibits)
    yield from (Text(remark, "note") for remark in figures.remarks)
