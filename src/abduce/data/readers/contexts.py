"""Formal contexts: Burmeister's .cxt, and FIMI transactions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from abduce import limits
from abduce.arrays import Mask
from abduce.data.readers.text import read_text
from abduce.data.table import Source, header
from abduce.errors import InputError


def _source(crosses: Mask, attributes: list[str], objects: list[str] | None = None) -> Source:
    names = header(attributes)
    return Source(pd.DataFrame(crosses, objects, names), kinds=dict.fromkeys(names, "attribute"))


def read_cxt(path: Path, encoding: str | None) -> Source:
    """B, an optional name, the numbers of objects and attributes, their names, and the crosses."""
    lines = [(n, line.strip()) for n, line in enumerate(read_text(path, encoding).split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line]
    counted = [line.isdecimal() and len(line) < 12 for _, line in lines[:4]]
    if lines[0][1].upper() != "B" or [True, True] not in (counted[1:3], counted[2:4]):
        raise InputError(f"{path} is no .cxt file: it must start with B and two counts.")
    readings = [at for at in (1, 2) if counted[at : at + 2] == [True, True]]
    fitting = [
        at
        for at in readings
        if len(lines) == at + 2 + 2 * int(lines[at][1]) + int(lines[at + 1][1])
    ]
    at = (fitting or readings)[0]
    objects, attributes = int(lines[at][1]), int(lines[at + 1][1])
    limits.check_shape(objects, attributes)
    if not fitting or not objects or not attributes:
        raise InputError(
            f"{path} announces {objects:,} objects and {attributes:,} attributes, which need "
            f"{2 * objects + attributes:,} further lines and at least one of each; it has "
            f"{len(lines) - at - 2:,}."
        )
    names, rows = [line for _, line in lines[at + 2 : -objects]], lines[-objects:]
    for number, row in rows:
        if len(row) != attributes or row.strip("Xx."):
            raise InputError(
                f"{path}, line {number}: expected {attributes} marks, each X or a dot."
            )
    marks = np.frombuffer("".join(row for _, row in rows).encode(), np.uint8)
    return _source(marks.reshape(objects, attributes) != ord("."), names[objects:], names[:objects])


def read_fimi(path: Path, encoding: str | None) -> Source:
    """One object a line, as the numbers of its attributes. A blank line is an object with none."""
    lines = [line.split() for line in read_text(path, encoding).removesuffix("\n").split("\n")]
    for number, items in enumerate(lines, 1):
        if wrong := [item for item in items if not (item.isdecimal() and len(item) < 19)]:
            raise InputError(f"{path}, line {number}: {wrong[0][:40]!r} is not an item number.")
    columns, places = np.unique(
        [int(item) for items in lines for item in items], return_inverse=True
    )
    limits.check_shape(len(lines), len(columns))
    crosses = np.zeros((len(lines), len(columns)), bool)
    crosses[np.repeat(np.arange(len(lines)), [len(items) for items in lines]), places] = True
    return _source(crosses, [str(column) for column in columns])


def cxt_lines(crosses: pd.DataFrame) -> Iterator[str]:
    yield from ("B", "", *map(str, crosses.shape), "")
    yield from (" ".join(str(name).split()) or "_" for name in (*crosses.index, *crosses.columns))
    yield from (np.where(row, b"X", b".").tobytes().decode() for row in crosses.to_numpy())
