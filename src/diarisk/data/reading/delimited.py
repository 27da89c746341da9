"""Delimited text: its separator, and its cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

import pandas as pd

from diarisk.data.reading.layout import too_many_cells
from diarisk.data.reading.limits import check_shape
from diarisk.errors import DiariskError

SEPARATORS = "\t;|,"


def grid(text: str) -> pd.DataFrame:
    """Every cell as it was typed, indexed by row number from 1."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text = text[declared.end() - 1 :]
    lines = list(islice((line for line in io.StringIO(text) if line.strip(f" \n{SEPARATORS}")), 200))
    if not lines:
        return pd.DataFrame()
    layouts = {mark: _layout(lines, mark) for mark in (declared[1] if declared else SEPARATORS)}
    # Commas also mark decimals and punctuate text, so another separator wins a near tie, unless it gives
    # far fewer columns.
    widest = max(layout.usual_width for layout in layouts.values())
    separator = max(
        layouts,
        key=lambda mark: (
            layouts[mark].fit * (0.8 if mark == "," or 2 * layouts[mark].usual_width < widest else 1)
        ),
    )
    width = layouts[separator].longest
    check_shape(text.count("\n"), width)
    try:
        cells = pd.read_csv(
            io.BytesIO(f"{separator * width}\n{text}".encode()),
            sep=separator,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw", str(error)):
            raise too_many_cells(int(long[1]) - 1) from error
        raise DiariskError("a quotation mark is opened and never closed") from error
    cells = cells.iloc[1:]
    rows = text.removesuffix("\n").split("\n")
    if len(rows) != len(cells):
        _refuse_swallowed_rows(cells, separator)
        return cells
    return cells[[bool(row.strip()) for row in rows]]


def _refuse_swallowed_rows(cells: pd.DataFrame, separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    gaps = max(2, cells.shape[1] - 2)  # the grid has a spare column
    for _, column in cells.items():
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            if cell.count(separator) >= gaps * len(re.findall("\n+", cell)):
                raise DiariskError(
                    f"a stray quotation mark in row {row} swallows the rows after it. Remove it"
                )


class _Layout(NamedTuple):
    """`fit` is how well a separator splits the lines into rows of one length."""

    fit: float
    usual_width: int
    longest: int


def _layout(lines: list[str], separator: str) -> _Layout:
    widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    split = Counter(width for width in widths if width > 1)
    usual_width, rows = next(iter(split.most_common(1)), (1, 0))
    return _Layout((rows + split.total()) / 2, usual_width, max(widths))
