"""Writing a scored table. Text stays text: a spreadsheet never runs it as a formula."""

from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from diarisk.data.cells import as_labels, is_number, key
from diarisk.errors import DiariskError
from diarisk.files import replacing

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
_SHEET_ROWS = 2**20 - 1


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise DiariskError(f"Cannot write {path.name}. End its name with one of: {', '.join(FORMATS)}.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    check_format(path)
    with replacing(path) as draft:
        match path.suffix.lower():
            case ".xlsx":
                _write_workbook(_with_labels_as_text(table), draft)
            case ".parquet":
                mixed = [name for name in table if table[name].dtype.kind == "O"]
                table.astype(dict.fromkeys(mixed, str)).to_parquet(draft, index=False)
            case suffix:
                with draft.open("w", encoding="utf-8", newline="") as file:
                    write_delimited(table, file, "\t" if suffix == ".tsv" else ",")


def write_delimited(table: pd.DataFrame, file: TextIO, separator: str = ",") -> None:
    safe = _with_labels_as_text(table)
    for name in table:
        if table[name].dtype.kind == "O":
            safe[name] = safe[name].astype("category").map(_inert, na_action="ignore")
    safe.rename(columns=_inert).to_csv(file, sep=separator, index=False, lineterminator="\n")


def _with_labels_as_text(table: pd.DataFrame) -> pd.DataFrame:
    plain = table.copy(deep=False)
    for name in table.columns[table.dtypes == np.object_]:
        plain[name] = as_labels(table[name])
    return plain


def _inert(cell: object) -> object:
    """Put the apostrophe that spreadsheets take to mean text before anything that starts a formula."""
    starts = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1
    return f"'{cell}" if starts and not is_number(key(cell).replace(",", ".")) else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(table) > _SHEET_ROWS:
        raise DiariskError(f"A worksheet holds {_SHEET_ROWS:,} rows at most. Write .csv or .parquet.")
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        try:
            table.to_excel(book, sheet_name="risks", index=False)
        except IllegalCharacterError as error:
            raise DiariskError("A cell holds a character that Excel forbids. Write .csv instead.") from error
        for row in book.sheets["risks"].iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type = "s"
