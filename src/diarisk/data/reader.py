"""The one reader of users' tables."""

import csv
import gzip
import zlib
from collections.abc import Callable
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyreadstat
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from diarisk.data import delimited
from diarisk.data.decimals import with_file_marks
from diarisk.data.layout import MAX_COLUMNS, filled_cells, under_header, with_clean_names
from diarisk.data.names import heading
from diarisk.errors import DiariskError, listing, unknown

MAX_BYTES = 2 * 2**30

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
    """Read a table, indexed by the row numbers that the user sees in the file."""
    return with_file_marks(without_empty_rows(read_as_typed(path, sheet)))


def without_empty_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.take(np.flatnonzero(filled_cells(table).any(axis=1)))


def read_as_typed(path: Path, sheet: str | None = None) -> pd.DataFrame:
    """Like `read_table`, but every cell is as it was typed, and a row of empty cells is kept."""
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
            table = under_header(cells)
        if table.empty:
            raise DiariskError("it has no rows of data")
        return with_clean_names(table)
    except (*_DAMAGED, pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        advice = "" if isinstance(error, DiariskError) else ". Check that it is whole, or export it again"
        raise DiariskError(f"Cannot read {path.name}: {str(error).rstrip('.')}{advice}.") from error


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
