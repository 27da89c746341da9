"""How large a table may be. Each limit is checked before the memory is spent."""

from diarisk.errors import DiariskError

MAX_BYTES = 2 * 2**30
MAX_CELLS = 250_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000


def check_bytes(unpacked: int) -> None:
    if unpacked > MAX_BYTES:
        raise DiariskError(
            f"unpacked, it is over the limit of {MAX_BYTES / 2**30:g} GiB. Export fewer columns or rows"
        )


def check_shape(rows: int, columns: int) -> None:
    for size, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise DiariskError(f"it has {size:,} {what}, and the limit is {limit:,}. Export fewer")
