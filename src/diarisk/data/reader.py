"""The one reader of users' tables."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyreadstat
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from diarisk.data import delimited
from diarisk.data.cells import heading, is_number, key, tidy
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing, unknown

MAX_BYTES = 2 * 2**30
MAX_COLUMNS = 10_000

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TYPED: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".parquet": lambda path: pd.read_parquet(path),
    ".sav": lambda path: _labelled(*pyreadstat.read_sav(path)),
    ".zsav": lambda path: _labelled(*pyreadstat.read_sav(path)),
    ".dta": lambda path: _labelled(*pyreadstat.read_dta(path)),
    ".xpt": lambda path: pyreadstat.read_xport(path)[0],
    ".sas7bdat": lambda path: _labelled(*pyreadstat.read_sas7bdat(path, catalog_file=_catalogue(path))),
}
_DAMAGED = (OSError, EOFError, ValueError, zlib.error, csv.Error, CalamineError)


def read_table(path: Path, sheet: str | None = None) -> pd.DataFrame:
    """Read a table, indexed by the row numbers that the user sees in the file. Text stays as typed."""
    if not path.is_file():
        raise DiariskError(f"There is no file {path}. Check the path.")
    suffix = path.suffix.lower()
    try:
        _check_size(path.stat().st_size)
        if suffix in _TYPED:
            table = _TYPED[suffix](path)
            table = table.reset_index(drop=not any(table.index.names))
            table.index += 1
        else:
            cells = _sheet(path, sheet) if suffix in _WORKBOOKS else delimited.grid(_text(path), MAX_COLUMNS)
            table = delimited.with_decimal_points(with_clean_names(_under_header(cells)))
        if table.empty:
            raise DiariskError("it has no rows of data")
        return with_clean_names(table)
    except (*_DAMAGED, pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        advice = "" if isinstance(error, DiariskError) else ". Check that it is whole, or export it again"
        raise DiariskError(f"Cannot read {path.name}: {str(error).rstrip('.')}{advice}.") from error


def with_clean_names(table: pd.DataFrame) -> pd.DataFrame:
    """Strip the column names, and refuse two that differ only in case or spaces."""
    if table.shape[1] > MAX_COLUMNS:
        raise DiariskError(f"The table has {table.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}.")
    names = [tidy(name) for name in table.columns]
    times = Counter(map(heading, names))
    if twice := [name for name in names if times[heading(name)] > 1]:
        raise DiariskError(f"Some columns share a name ({listing(twice)}). Rename or remove one of each.")
    return table.set_axis(names, axis=1)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DiariskError(f"it is over the limit of {MAX_BYTES / 2**30:g} GiB. Export fewer columns or rows")


def _text(path: Path) -> str:
    raw = bytearray()
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        while block := file.read(2**24):
            raw += block
            _check_size(len(raw))
    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    text = charset_normalizer.from_bytes(raw, cp_isolation=encodings, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise DiariskError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8")
    return str(text)


def _sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    with CalamineWorkbook.from_path(path) as book:
        names = [found.name for found in book.sheets_metadata if found.visible == SheetVisibleEnum.Visible]
        chosen = (
            names if sheet is None else [name for name in book.sheet_names if heading(name) == heading(sheet)]
        )
        if not chosen:
            raise unknown("sheet", sheet, names)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen}
        tables = {name: found for name, found in sheets.items() if min(found.height, found.width) > 1}
        if len(tables) > 1:
            raise DiariskError(
                f"it has several sheets ({listing(tables)}). Name one with data.sheet or --sheet"
            )
        rows = next(iter((tables or sheets).values())).to_python(skip_empty_area=False)
    whole = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows
    ]
    return pd.DataFrame(whole, index=range(1, len(rows) + 1), dtype=object)


def _catalogue(path: Path) -> Path | None:
    """SAS keeps value labels in a second file."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((file for file in beside if file.is_file()), None)


def _labelled(table: pd.DataFrame, meta: "pyreadstat.metadata_container") -> pd.DataFrame:
    for name, labels in meta.variable_value_labels.items():
        if table[name].isin(list(labels)).any():
            table[name] = table[name].map(labels).astype(object).fillna(table[name])
    return table


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Find the header below any title, and drop empty rows and columns."""
    if cells.empty:
        return cells
    filled = np.column_stack([_is_filled(cells[name]) for name in cells])
    used = np.flatnonzero(filled.any(axis=1))
    cells, filled = cells.take(used), filled[used]
    if cells.empty:
        return cells
    top = _header(cells.iloc[:50], filled[:50])
    names = [tidy(cell) for cell in cells.iloc[top]]
    rows, filled = cells.iloc[top + 1 :], filled[top + 1 :]
    last = max(j for j, name in enumerate(names) if name)
    if len(spilt := np.flatnonzero(filled[:, last + 1 :].any(axis=1))):
        raise delimited.too_many_cells(rows.index[spilt[0]])
    table = rows.set_axis([name or f"unnamed {j + 1}" for j, name in enumerate(names)], axis=1)
    table = table.take(np.flatnonzero(filled.any(axis=0) | np.array(names, dtype=bool)), axis=1)
    # Exports joined end to end repeat their header.
    again = np.all([rows.iloc[:, j] == cells.iloc[top, j] for j, name in enumerate(names) if name], axis=0)
    return table.take(np.flatnonzero(~again))


def _is_filled(cells: pd.Series) -> Array:
    codes, distinct = cells.array.factorize()
    return np.asarray(np.append(pd.Series(distinct.tolist(), dtype=str).str.strip() != "", False)[codes])


def _header(cells: pd.DataFrame, filled: Array) -> int:
    """The fullest row of words above the first row of data."""
    counts = filled.sum(axis=1)
    best = None
    for at, row in enumerate(cells.itertuples(index=False)):
        numeric = sum(is_number(key(cell)) for cell in row)
        wide = counts[at] > counts.max() / 2
        if wide and best is not None and (numeric or counts[at] <= counts[best]):
            break
        if wide and numeric > counts[at] / 2:
            raise DiariskError(f"row {cells.index[at]} holds numbers, not column names. Add a header row")
        if wide:
            best = at
    return best or 0
