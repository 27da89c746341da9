"""Delimited text: its separator and its decimal mark."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pandas as pd

from diarisk.errors import DiariskError

SEPARATORS = "\t;|,"
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{gap} \xa0\u202f'’]\d{{3}})+([{mark}]\d+)?")
    for mark, gap in (".,", ",.")
}
_PLAIN = {mark: re.compile(rf"[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?") for mark in ".,"}
_OTHER = {".": ",", ",": "."}


def grid(text: str, max_columns: int) -> pd.DataFrame:
    """Every cell as it was typed, indexed by row number from 1."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text = text[declared.end() - 1 :]
    lines = list(islice((line for line in io.StringIO(text) if line.strip(f" \n{SEPARATORS}")), 200))
    if not lines:
        return pd.DataFrame()
    layouts = {mark: _layout(lines, mark) for mark in (declared[1] if declared else SEPARATORS)}
    separator = max(layouts, key=lambda mark: layouts[mark][0])
    width = layouts[separator][1]
    if width > max_columns:
        raise DiariskError(f"it has {width:,} columns, and the limit is {max_columns:,}. Export fewer")
    try:
        cells = pd.read_csv(
            io.BytesIO(f"{separator * width}\n{text}".encode()),
            sep=separator,
            header=None,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw", str(error)):
            raise too_many_cells(int(long[1]) - 1) from error
        raise DiariskError("a quotation mark is opened and never closed") from error
    return cells.iloc[1:]


def too_many_cells(row: int) -> DiariskError:
    return DiariskError(
        f"row {row} has more cells than the header has names. Name every column, and put quotation "
        "marks round any value that holds the separator"
    )


def _layout(lines: list[str], separator: str) -> tuple[float, int]:
    """How well a separator splits the lines into rows of one length, and the longest row."""
    widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    split = Counter(width for width in widths if width > 1)
    # Commas also mark decimals and punctuate text, so another separator wins a near tie.
    fit = max(split.values(), default=0) * 0.5 + split.total() * 0.5
    return fit * (0.8 if separator == "," else 1), max(widths)


def with_decimal_points(table: pd.DataFrame) -> pd.DataFrame:
    """Rewrite numbers such as `33,6` and `1.234,5` with a point and no grouping.

    `1,234` can be read two ways. The other numbers of its column decide, then those of the table.
    If none does, it is left as typed, and is later reported as unreadable.
    """
    marked = {name: _marked(table[name]) for name in table}
    shown = {name: {_sure_mark(cell) for cell in cells} - {""} for name, cells in marked.items()}
    in_table = set().union(*shown.values())
    table = table.copy(deep=False)
    for name, cells in marked.items():
        marks = shown[name] or in_table
        usual = next(iter(marks)) if len(marks) == 1 else ""
        changes = {cell: new for cell in cells if (new := _rewrite(cell, _sure_mark(cell) or usual)) != cell}
        if changes:
            column = table[name].astype(object)
            table[name] = column.map(changes).fillna(column)
    return table


def _marked(cells: pd.Series) -> list[str]:
    """The distinct cells that look like numbers with marks in them, if the column is one of numbers."""
    if cells.dtype.kind != "O":
        return []
    texts = pd.Series([cell for cell in cells.dropna().unique().tolist() if isinstance(cell, str)], dtype=str)
    texts = texts[texts.str.fullmatch("\\s*[+-]?[\\d.,'’ \xa0\u202f]*\\d([eE][+-]?\\d+)?\\s*")]
    plain = texts.str.fullmatch(r"\s*[+-]?(\d+|\d*\.(\d{1,2}|\d{4,})|0\.\d+)\s*")
    return [*texts[~plain], *texts[plain & texts.str.contains(".", regex=False)][:1]]


def _reads_with(cell: str, mark: str) -> bool:
    return bool(_PLAIN[mark].fullmatch(cell.strip()) or _GROUPED[mark].fullmatch(cell.strip()))


def _sure_mark(cell: str) -> str:
    marks = [mark for mark in ".," if _reads_with(cell, mark)]
    return marks[0] if len(marks) == 1 else ""


def _rewrite(cell: str, mark: str) -> str:
    if not mark:
        return re.sub(r"[\s'’]", "", cell) if "," not in cell and _reads_with(cell, ".") else cell
    if not _reads_with(cell, mark):
        return cell
    return re.sub(rf"[{_OTHER[mark]}\s'’]", "", cell).replace(",", ".")
