"""Decimal commas and thousands marks, in the distinct texts of one column."""

import numpy as np
import pandas as pd

_OTHER = {".": ",", ",": "."}
_GAPS = " \xa0\u202f'’"
_TWO_READINGS = r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*"


def has_marks(texts: pd.Series) -> bool:
    """Whether any text could be a number that has more than a decimal point in it."""
    return bool(texts.str.contains(rf"\d[{_GAPS}]\d|,\d|\.\d+\.").any())


def has_two_readings(texts: pd.Series) -> pd.Series:
    """Such as `1,234` and `1.234`."""
    return texts.str.fullmatch(_TWO_READINGS)


def decimal_marks(texts: pd.Series) -> set[str]:
    """The marks that some text can only be read with."""
    certain = texts[~has_two_readings(texts)]
    return {mark for mark in ".," if (_reads(certain, mark) & ~_reads(certain, _OTHER[mark])).any()}


def with_points(texts: pd.Series, file_marks: frozenset[str] = frozenset()) -> pd.Series:
    """Rewrite numbers such as `33,6` and `1.234,5` with a point and no grouping.

    `1,234` is read with the column's decimal mark or, if it shows none, the file's. Otherwise it stays as
    typed, which is unreadable. `1.234` stays as typed too, unless that mark is a comma and the column's
    own other numbers are nearer 1234 in size.
    """
    open_to_both, plain = has_two_readings(texts), texts
    for mark in ".,":
        plain = plain.mask(_reads(texts, mark) & ~open_to_both, _plain(texts, mark))
    marks = decimal_marks(texts) or file_marks
    if len(marks) != 1 or not open_to_both.any():
        return plain
    (mark,) = marks
    has_comma = texts.str.contains(",", regex=False)
    settled = open_to_both & (has_comma | _are_thousands(texts[open_to_both], plain[~open_to_both]))
    return plain.mask(settled, _plain(texts, mark))


def _are_thousands(doubtful: pd.Series, others: pd.Series) -> bool:
    small, certain = (
        pd.to_numeric(part.str.replace(",", "."), errors="coerce").astype(float).abs().median()
        for part in (doubtful, others[others.str.fullmatch(r"\s*[+-]?\d{1,15}(\.\d{1,15})?\s*")])
    )
    return bool(certain > small * np.sqrt(1000))


def _reads(texts: pd.Series, mark: str) -> pd.Series:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]}{_GAPS}]\d{{3}})+([{mark}]\d+)?"
    return texts.str.fullmatch(rf"\s*[+−-]?(\d*[{mark}]\d+([eE][+-]?\d+)?|{grouped})\s*")


def _plain(texts: pd.Series, mark: str) -> pd.Series:
    return texts.str.replace(f"[{_OTHER[mark]}{_GAPS}]", "", regex=True).str.replace(",", ".")


def with_file_marks(table: pd.DataFrame) -> pd.DataFrame:
    """Rewrite the cells that only the rest of their file can settle. All others stay as typed."""
    texts = {name: _distinct_texts(cells) for name, cells in table.items() if cells.dtype.kind == "O"}
    doubtful = {name: found for name, found in texts.items() if has_two_readings(found).any()}
    if not doubtful:
        return table
    table, marks = table.copy(deep=False), frozenset[str]().union(*map(decimal_marks, texts.values()))
    for name, found in doubtful.items():
        settled = with_points(found, marks)
        if (changed := settled != with_points(found)).any():
            rewritten = table[name].map(dict(zip(found[changed], settled[changed], strict=True)))
            table[name] = table[name].astype(object).mask(rewritten.notna(), rewritten)
    return table


def _distinct_texts(cells: pd.Series) -> pd.Series:
    """A spreadsheet's true numbers say nothing of marks, but its whole ones give the column's size."""
    if isinstance(cells.dtype, pd.StringDtype):
        return pd.Series(cells.dropna().unique(), dtype="string[pyarrow]")
    return pd.Series(
        list({str(cell) for cell in cells if isinstance(cell, str | int)}), dtype="string[pyarrow]"
    )
