"""Workbooks: the sheet that holds the table, with its merged and hidden cells."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from diarisk.data.names import heading
from diarisk.data.reading.limits import check_bytes, check_shape
from diarisk.errors import DiariskError, listing, unknown

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LONGEST_GAP = 100  # empty rows in a run that keep their places

Span = tuple[range, int]  # a merged cell's rows and its first column, counted from 0


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` is indexed by row number, as `hidden_rows` are."""

    cells: pd.DataFrame
    hidden_rows: list[int]
    hidden_columns: int

    @property
    def is_table(self) -> bool:
        filled = self.cells.to_numpy() != ""
        return bool(min(filled.any(axis=0).sum(), filled.any(axis=1).sum()) > 1)


def read_sheet(content: bytes, suffix: str, wanted: str | None) -> Sheet:
    if suffix != ".xls":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        chosen = (
            names if wanted is None else [one for one in book.sheet_names if heading(one) == heading(wanted)]
        )
        if not chosen:
            raise unknown("sheet", wanted, names)
        sheets = {name: _sheet(book, content, suffix, name) for name in chosen}
    tables = {name: sheet for name, sheet in sheets.items() if sheet.is_table}
    if len(tables) > 1:
        raise DiariskError(f"it has several sheets ({listing(tables)}). Name one with data.sheet or --sheet")
    return next(iter((tables or sheets).values()))


def _sheet(book: CalamineWorkbook, content: bytes, suffix: str, name: str) -> Sheet:
    xml = _sheet_xml(content, name) if suffix in (".xlsx", ".xlsm") else b""
    if _is_mostly_empty(xml):
        cells = _streamed(content, name, xml)
    else:
        sheet = book.get_sheet_by_name(name, load_merged_cells=suffix != ".ods")
        check_shape(sheet.total_height, sheet.total_width)
        ranges = [] if suffix == ".ods" else sheet.merged_cell_ranges
        merged = [(range(top, bottom + 1), column) for (top, column), (bottom, _) in ranges]
        cells = _grid(sheet.to_python(skip_empty_area=False), merged)
    columns = {j for tag in _hidden(xml, b"col") for j in range(int(tag[b"min"]), int(tag[b"max"]) + 1)}
    rows = [int(tag.get(b"r", 0)) for tag in _hidden(xml, b"row")]
    return Sheet(cells, rows, sum(j <= cells.shape[1] for j in columns))


def _hidden(xml: bytes, tag: bytes) -> list[dict[bytes, bytes]]:
    """The attributes of each hidden row or column, which calamine does not give."""
    elements = re.findall(rb'<(?:\w+:)?%b(\s[^>]*hidden="(?:1|true)"[^>]*)>' % tag, xml)
    return [dict(re.findall(rb'\s(\w+)="([^"]*)"', attributes)) for attributes in elements]


def _grid(rows: Iterable[Sequence[object]], merged: Iterable[Span]) -> pd.DataFrame:
    """A merged cell holds its value in each of its rows."""
    kept: dict[int, list[object]] = {}
    last_filled = 0
    for at, row in enumerate(rows):
        cells = list(row)
        while cells and (cells[-1] is None or not str(cells[-1]).strip()):
            cells.pop()
        last_filled = at if cells else last_filled
        if at - last_filled <= _LONGEST_GAP:
            kept[at + 1] = [
                int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells
            ]
    check_shape(len(kept), width := max(map(len, kept.values()), default=0))
    grid = np.full((len(kept), width), "", dtype=object)
    for line, cells in zip(grid, kept.values(), strict=True):
        line[: len(cells)] = cells
    grid[pd.isna(grid)] = ""
    index = pd.Index(list(kept), dtype=int)
    for span, column in merged:
        if span.start + 1 in kept and column < width:
            top, end = index.searchsorted([span.start + 1, span.stop + 1])
            grid[top:end, column] = grid[top, column]
    return pd.DataFrame(grid, index=index, dtype=object)


def _sheet_xml(content: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets, links = (
            ElementTree.fromstring(archive.read(part))
            for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        (sheet,) = (one for one in sheets.iterfind(".//{*}sheet") if one.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _is_mostly_empty(xml: bytes) -> bool:
    """One stray cell far away makes calamine set aside memory for every cell up to it."""
    last = xml.rfind(b"row ")
    rows = int(number[1]) if (number := re.search(rb'\br="(\d+)"', xml[last : last + 200])) else 0
    columns = 26 ** max(map(len, set(re.findall(rb' r="([A-Z]{2,3})\d', xml))), default=1)
    return bool(rows * columns > max(5_000_000, 2 * len(xml)))


def _streamed(content: bytes, name: str, xml: bytes) -> pd.DataFrame:
    """openpyxl is several times slower, but skips what is empty."""
    import openpyxl

    ranges = (
        openpyxl.utils.range_boundaries(one.decode()) for one in re.findall(rb'mergeCell ref="([\w:]+)"', xml)
    )
    merged = [(range(top - 1, bottom), column - 1) for column, top, _, bottom in ranges]
    with closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
        book[name].reset_dimensions()
        return _grid(book[name].iter_rows(values_only=True), merged)
