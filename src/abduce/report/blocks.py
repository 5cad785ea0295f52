"""What a report is made of, and how it is set in a terminal and in HTML. All text stays text."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from rich.cells import cell_len

from abduce.errors import printable

if TYPE_CHECKING:
    from jinja2 import Environment

WIDTH = 88


@dataclass(frozen=True)
class Text:
    text: str
    role: Literal["plain", "heading", "description", "finding", "caution", "note"] = "plain"


@dataclass(frozen=True)
class Grid:
    """`align` has < or > for each column. Without a header, it is a list of facts."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


Block = Text | Grid


def number(value: Any, digits: int = 4) -> str:
    if value is None:
        return "-"
    if value and not 1e-3 <= abs(value) < 1e3:
        return f"{value:,.1f}" if 1e3 <= abs(value) < 1e12 else f"{value:.3g}"
    return f"{value + 0.0:.{digits}f}"


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _padded(cell: str, align: str, width: int) -> str:
    """Filled to a width on the screen, where a character takes two places, one or none."""
    gap = " " * (width - cell_len(cell))
    return cell + gap if align == "<" else gap + cell


def _grid_lines(grid: Grid) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = (zip(row, grid.align, widths, strict=True) for row in rows)
    return ["  " + "  ".join(_padded(*cell) for cell in line).rstrip() for line in lines]


def as_text(blocks: Iterable[Block]) -> str:
    parts = []
    width = min(WIDTH, shutil.get_terminal_size().columns) if sys.stdout.isatty() else WIDTH
    for block in blocks:
        if isinstance(block, Grid):
            parts.append("\n".join(_grid_lines(block)))
        elif block.role == "description":
            # On one line, so that it can be copied.
            parts.append("  " + printable(block.text))
        else:
            parts.append(
                textwrap.fill(
                    printable(block.text), width, break_on_hyphens=False, break_long_words=False
                )
            )
    return "\n\n".join(parts)


@cache
def _templates() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("abduce.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["printable"] = printable
    environment.tests["grid"] = lambda block: isinstance(block, Grid)
    return environment


def render(template: str, **values: Any) -> str:
    """Fill a file of `templates/`. Every value is escaped, unless the template calls it safe."""
    return _templates().get_template(template).render(values)


def as_html(blocks: Iterable[Block]) -> str:
    return render("blocks.html", blocks=blocks)
