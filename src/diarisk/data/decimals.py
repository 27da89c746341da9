"""Decimal commas and thousands marks, in the distinct texts of a column.

Arrow is called directly: a long file has millions of texts, and a wide one thousands of columns.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from diarisk.data.sample import Array

_OTHER = {".": ",", ",": "."}
_GAPS = " \xa0\u202f'’"


def matches(texts: pa.Array, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def with_points(texts: pa.Array, file_marks: frozenset[str] = frozenset()) -> pa.Array:
    """Rewrite numbers such as `33,6` and `1.234,5` with a point and no grouping.

    `1,234` is read with the column's decimal mark or, if it shows none, the file's. Otherwise it stays as
    typed, which is unreadable. `1.234` stays as typed too, unless that mark is a comma and the column's
    own other numbers are nearer 1234 in size.
    """
    if not (file_marks or pc.any(pc.match_substring_regex(texts, rf"\d[{_GAPS}]\d|,\d|\.\d+\.")).as_py()):
        return texts
    doubtful, plain = _two_readings(texts, ".,"), texts
    for mark in ".,":
        plain = pc.if_else(_reads(texts, mark) & ~doubtful, _plain(texts, mark), plain)
    if not doubtful.any() or len(marks := _decimal_marks(texts) or file_marks) != 1:
        return plain
    (mark,) = marks
    thousands = _typical(plain.filter(~doubtful)) > np.sqrt(1000) * _typical(texts.filter(doubtful))
    return pc.if_else(doubtful if thousands else _two_readings(texts, ","), _plain(texts, mark), plain)


def with_file_marks(table: pd.DataFrame) -> pd.DataFrame:
    """Rewrite the cells that only the rest of their file can settle. All others stay as typed."""
    texts = {name: _distinct_texts(cells) for name, cells in table.items() if cells.dtype.kind == "O"}
    marks = _decimal_marks(pa.concat_arrays(list(texts.values()))) if texts else frozenset()
    table = table.copy(deep=False)
    for name, typed in texts.items() if len(marks) == 1 else ():
        if _two_readings(typed, ".," if "," in marks else ",").any():
            settled = with_points(typed, marks)
            changed = pc.not_equal(settled, with_points(typed))
            rewritten = pd.Series(settled.filter(changed).to_pylist(), typed.filter(changed).to_pylist())
            if len(rewritten):
                cells = table[name].astype(object)
                table[name] = cells.mask(cells.isin(rewritten.index), cells.map(rewritten))
    return table


def _two_readings(texts: pa.Array, marks: str) -> Array:
    """Such as `1,234` and `1.234`."""
    return matches(texts, rf"\s*[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}\s*")


def _decimal_marks(texts: pa.Array) -> frozenset[str]:
    """The marks that some text can only be read with."""
    point, comma = _reads(texts, "."), _reads(texts, ",")
    return frozenset("." * bool((point & ~comma).any()) + "," * bool((comma & ~point).any()))


def _typical(texts: pa.Array) -> float:
    """The median size of those that are numbers."""
    numerals = texts.filter(matches(texts, r"\s*[+-]?\d{1,15}([.,]\d{1,15})?\s*")).to_pylist()
    return float(np.median([abs(float(text.replace(",", "."))) for text in numerals])) if numerals else np.nan


def _reads(texts: pa.Array, mark: str) -> Array:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]}{_GAPS}]\d{{3}})+([{mark}]\d+)?"
    return matches(texts, rf"\s*[+−-]?(\d*[{mark}]\d+([eE][+-]?\d+)?|{grouped})\s*")


def _plain(texts: pa.Array, mark: str) -> pa.Array:
    return pc.replace_substring(pc.replace_substring_regex(texts, f"[{_OTHER[mark]}{_GAPS}]", ""), ",", ".")


def _distinct_texts(cells: pd.Series) -> pa.Array:
    """A spreadsheet's true numbers say nothing of marks, but its whole ones give the column's size."""
    if isinstance(cells.dtype, pd.StringDtype):
        return as_texts(cells.array.unique()).drop_null()
    return as_texts(list({str(cell) for cell in cells if isinstance(cell, str | int)}))


def as_texts(strings: object) -> pa.Array:
    texts = pa.array(strings, pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
