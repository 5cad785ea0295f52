"""The sizes past which input is refused. docs/data.md states them."""

from abduce.errors import InputError

ROWS = 50_000_000
COLUMNS = 20_000
CELLS = 1_000_000_000
LEVELS = 5_000
TEXT_BYTES = 2**31 - 1
PACKED_BYTES = 2**33
NONZEROS = 20_000_000


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table or context that is past a limit."""
    sizes = (("rows", rows, ROWS), ("columns", columns, COLUMNS), ("cells", rows * columns, CELLS))
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(f"The table has {size:,} {what}; the limit is {limit:,}.")
