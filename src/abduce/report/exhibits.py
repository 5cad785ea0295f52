"""The small tables that back a subgroup's figures."""

from abduce.report.blocks import Grid
from abduce.targets.figures import Exhibit


def _column(numbers: list[float | None]) -> list[str]:
    """With the same decimals throughout: none for counts, else about three digits."""
    known = [abs(number) for number in numbers if number is not None]
    largest = max(known, default=0)
    whole = all(number == round(number) for number in known)
    form = f",.{0 if whole or largest >= 1000 else 1 if largest >= 10 else 2}f"
    if 0 < largest < 0.01 or largest > 1e15:
        form = ".3g"
    return ["-" if number is None else format(number, f"z{form}") for number in numbers]


def exhibit_grid(exhibit: Exhibit) -> Grid:
    columns = (_column(list(own)) for own in zip(*exhibit.lines.values(), strict=True))
    lines = list(zip(exhibit.lines, *columns, strict=True))
    return Grid((exhibit.title, *exhibit.header), lines, "<" + ">" * len(exhibit.header))
