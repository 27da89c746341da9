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
    readings = {name: _readings(table[name]) for name in table if table[name].dtype.kind == "O"}
    shown = {name: _sure_marks(found) for name, found in readings.items()}
    in_table: set[str] = set().union(*shown.values())
    table = table.copy(deep=False)
    for name, found in readings.items():
        usual, either = shown[name] or in_table, found["."] & found[","]
        has_comma, counts = found.cell.str.contains(","), bool(shown[name] or found.whole.any())
        read_with_comma = (has_comma | counts) & (usual == {","})
        as_comma = found[","] & (~either | read_with_comma)
        as_point = found["."] & ~as_comma & ~(either & has_comma & (usual != {"."}))
        plain = pd.concat([_plain(found.cell[as_comma], ","), _plain(found.cell[as_point], ".")])
        if len(changed := plain[plain != found.cell[plain.index]]):
            column = table[name].astype(object)
            table[name] = (
                column.map(changed.set_axis(pd.Index(found.cell[changed.index])))
                .astype(object)
                .fillna(column)
            )
    return table


def _readings(cells: pd.Series) -> pd.DataFrame:
    """For each distinct text: whether it is a number with each decimal mark, or a bare whole number."""
    texts = pd.Series([cell for cell in cells.unique().tolist() if isinstance(cell, str)], dtype=str)
    found = {mark: texts.str.fullmatch(_pattern(mark)) for mark in ".,"}
    return pd.DataFrame({"cell": texts, "whole": texts.str.fullmatch(r"\s*[+-]?\d+\s*"), **found})


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]}{_GAPS}]\d{{3}})+([{mark}]\d+)?"
    return rf"\s*[+-]?(\d*[{mark}]\d+([eE][+-]?\d+)?|{grouped})\s*"


def _sure_marks(found: pd.DataFrame) -> set[str]:
    return {mark for mark in ".," if (found[mark] & ~found[_OTHER[mark]]).any()}


def _plain(texts: pd.Series, mark: str) -> pd.Series:
    return texts.str.replace(f"[{_OTHER[mark]}{_GAPS}]", "", regex=True).str.replace(",", ".")
