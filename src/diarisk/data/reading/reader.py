"""The one reader of users' tables."""

import csv
import lzma
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyreadstat
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError

from diarisk.data.decimals import with_file_marks
from diarisk.data.findings import Finding
from diarisk.data.reading import delimited
from diarisk.data.reading.layout import filled_cells, under_header, with_clean_names
from diarisk.data.reading.sheets import WORKBOOKS, Sheet, read_sheet
from diarisk.data.reading.typed_files import TYPED, read_typed
from diarisk.data.reading.unpacking import unpacked
from diarisk.errors import DiariskError, counted, listing

_UNSUPPORTED = {
    "Weka's ARFF": (".arff",),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "XML or HTML": (".xml", ".html", ".htm"),
    "Feather": (".feather", ".arrow"),
    "HDF5": (".h5", ".hdf5"),
    "MATLAB": (".mat",),
    "Python's pickle": (".pkl", ".pickle"),
    "SPSS portable": (".por",),
    "Numbers": (".numbers",),
    "a database": (".db", ".sqlite", ".mdb", ".accdb", ".dbf"),
    "a document": (".pdf", ".doc", ".docx"),
    "a tar, 7z or RAR archive": (".tar", ".tgz", ".7z", ".rar"),
}
_DAMAGED = (
    *(OSError, EOFError, ValueError, KeyError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error),
    *(NotImplementedError, ParseError, CalamineError, pyreadstat.ReadstatError, pyreadstat.PyreadstatError),
)
_NAME_THE_ENCODING = "Name its encoding with data.encoding or --encoding, such as cp1252, gbk or utf-16-le"


@dataclass(frozen=True, eq=False)
class Source:
    """A table, indexed by the row numbers that the user sees. `findings` count what was passed over."""

    table: pd.DataFrame
    findings: list[Finding]

    def without_empty_rows(self) -> Source:
        filled = filled_cells(self.table).any(axis=1)
        empty = _passed_over(
            [counted((~filled).sum(), "row of empty cells", "rows of empty cells")] * (not filled.all())
        )
        return Source(self.table.take(np.flatnonzero(filled)), [*self.findings, *empty])


def read_table(path: Path, sheet: str | None = None, encoding: str | None = None) -> Source:
    source = read_as_typed(path, sheet, encoding).without_empty_rows()
    return replace(source, table=with_file_marks(source.table))


def read_as_typed(path: Path, sheet: str | None = None, encoding: str | None = None) -> Source:
    """Like `read_table`, but every cell is as it was typed, and a row of empty cells is kept."""
    if not path.is_file():
        raise DiariskError(f"There is no file {path}. Check the path.")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise DiariskError(f"There is no encoding {encoding!r}. {_NAME_THE_ENCODING}.") from None
    try:
        source = _read(path, sheet, encoding)
        if source.table.empty:
            raise DiariskError("it has no rows of data")
        return replace(source, table=with_clean_names(source.table))
    except _DAMAGED as error:
        raise DiariskError(f"Cannot read {path.name}: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    words = str(error).rstrip(".")
    if isinstance(error, DiariskError):
        return words
    if isinstance(error, UnicodeError) or "encoding" in words or "character set" in words:
        return f"some of its text is in another encoding ({words}). {_NAME_THE_ENCODING}"
    return f"{words}. Check that it is whole, or export it again"


def _read(path: Path, sheet: str | None, encoding: str | None) -> Source:
    content, suffix = unpacked(path)
    for kind, suffixes in _UNSUPPORTED.items():
        if suffix in suffixes:
            raise DiariskError(
                f"it is {kind} ({suffix}), a format that diarisk does not read. Save it as CSV"
            )
    if suffix in TYPED:
        return Source(read_typed(content, suffix, path, encoding), [])
    if suffix in WORKBOOKS:
        grid = read_sheet(content, suffix, sheet)
        table, passed = under_header(grid.cells)
        return Source(table, [*_passed_over(passed), *_hidden(grid, table)])
    text, assumed = _decoded(content, encoding)
    if "\0" in text:
        raise DiariskError(f"it is not text in UTF-8, UTF-16 or Windows-1252. {_NAME_THE_ENCODING}")
    table, passed = under_header(delimited.grid(text))
    return Source(table, [*_passed_over(passed), *assumed])


def _decoded(content: bytes, encoding: str | None) -> tuple[str, list[Finding]]:
    if encoding:
        return content.decode(encoding), []
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if used.startswith("utf"):
        return text, []
    message = f"The file is not UTF-8, and was read as {used}. data.encoding or --encoding names another."
    return text, [Finding("assumed-encoding", (), message, "None is needed, unless its letters look wrong.")]


def _passed_over(parts: list[str]) -> list[Finding]:
    return (
        [Finding("passed-over", (), f"Passed over: {'; '.join(parts)}.", "None is needed.")] if parts else []
    )


def _hidden(sheet: Sheet, table: pd.DataFrame) -> list[Finding]:
    rows = table.index.intersection(sheet.hidden_rows)
    parts = [f"{counted(len(rows), 'row')} ({listing(rows, 8)})"] * bool(len(rows))
    parts += [counted(sheet.hidden_columns, "column")] * bool(sheet.hidden_columns)
    message = f"The sheet hides {' and '.join(parts)}. What is hidden is read like the rest."
    return [Finding("hidden-cells", (), message, "If it should not count, delete it.")] if parts else []
