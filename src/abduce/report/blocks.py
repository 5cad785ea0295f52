"""What a report is made of, and how it is set in a terminal and in HTML. All text stays text."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from abduce.errors import printable

WIDTH = 88


@dataclass(frozen=True)
class Text:
    text: str
    role: Literal["plain", "heading", "description", "finding", "note"] = "plain"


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


def _grid_lines(grid: Grid) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows) if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (zip(row, grid.align, widths, strict=True) for row in rows)
    return [
        "  " + "  ".join(f"{cell:{a}{width}}" for cell, a, width in line).rstrip() for line in lines
    ]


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


def _html_row(tag: str, cells: Sequence[str], align: str) -> str:
    sides = ("left" if a == "<" else "right" for a in align)
    pairs = zip(cells, sides, strict=True)
    return (
        "<tr>"
        + "".join(f'<{tag} style="text-align:{s}">{_html(c)}</{tag}>' for c, s in pairs)
        + "</tr>"
    )


def _html(text: str) -> str:
    # A notebook would set what stands between two dollar signs as mathematics.
    return escape(printable(text)).replace("$", "<span>$</span>")


def as_html(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Grid):
            head = (
                f"<thead>{_html_row('th', block.header, block.align)}</thead>"
                if block.header
                else ""
            )
            body = "".join(_html_row("td", row, block.align) for row in block.rows)
            parts.append(f'<div class="grid"><table>{head}<tbody>{body}</tbody></table></div>')
        elif block.role == "heading":
            parts.append(f"<h3>{_html(block.text)}</h3>")
        elif block.role == "description":
            parts.append(f'<p class="description"><code>{_html(block.text)}</code></p>')
        else:
            parts.append(f'<p class="{block.role}">{_html(block.text)}</p>')
    return "\n".join(parts)
