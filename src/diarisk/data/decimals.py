"""Decimal commas and thousands marks."""

import pandas as pd

_OTHER = {".": ",", ",": "."}
_GAPS = " \xa0\u202f'’"


def with_decimal_points(table: pd.DataFrame) -> pd.DataFrame:
    """Rewrite numbers such as `33,6` and `1.234,5` with a point and no grouping.

    `1,234` can be read two ways. The other numbers of its column decide, then those of the table. If none
    does, it is left as typed, and is later reported as unreadable. `1.234` is taken for thousands only
    where its own column has decimal commas, or whole numbers among a table's decimal commas.
    """
    table = table.copy(deep=False)
    texts = {name: _text(table[name]) for name in table if table[name].dtype.kind == "O"}
    if not any(text.str.contains(rf"\d[{_GAPS}]\d|,\d|\.\d+\.").any() for text in texts.values()):
        return table
    reads = {
        name: {mark: text.str.fullmatch(_pattern(mark)) for mark in ".,"} for name, text in texts.items()
    }
    sure = {
        name: {mark for mark in ".," if (read[mark] & ~read[_OTHER[mark]]).any()}
        for name, read in reads.items()
    }
    in_table: set[str] = set().union(*sure.values())
    for name, text in texts.items():
        point, comma, usual = reads[name]["."], reads[name][","], sure[name] or in_table
        has_comma = text.str.contains(",", regex=False)
        counts = bool(sure[name] or text.str.fullmatch(r"\s*\d+\s*").any())
        as_comma = comma & (~point | ((has_comma | counts) & (usual == {","})))
        as_point = point & ~as_comma & ~(comma & has_comma & (usual != {"."}))
        for rows, mark in ((as_comma, ","), (as_point, ".")):
            if rows.any():
                cells = table[name] if table[name].dtype == text.dtype else table[name].astype(object)
                table[name] = cells.mask(rows, _plain(text, mark))
    return table


def _text(cells: pd.Series) -> pd.Series:
    """The cells that are text. A spreadsheet's true numbers need no rewriting, and say nothing of marks."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.fillna("")
    return pd.Series([cell if isinstance(cell, str) else "" for cell in cells], index=cells.index, dtype=str)


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]}{_GAPS}]\d{{3}})+([{mark}]\d+)?"
    return rf"\s*[+-]?(\d*[{mark}]\d+([eE][+-]?\d+)?|{grouped})\s*"


def _plain(texts: pd.Series, mark: str) -> pd.Series:
    return texts.str.replace(f"[{_OTHER[mark]}{_GAPS}]", "", regex=True).str.replace(",", ".")
