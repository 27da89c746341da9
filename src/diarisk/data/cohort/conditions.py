"""Conditions on rows, such as `age>=40` or `site=Leeds|York`. They are parsed, never evaluated as code."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from diarisk.data.cells import (
    BLANK,
    NO_NUMBER,
    NOT_AVAILABLE,
    answer,
    code_spelling,
    each,
    has_code,
    key,
    number,
    numbers,
    years,
)
from diarisk.data.column import FEWEST_PER_LEVEL
from diarisk.data.names import find, rejoined, spelling
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing

Codes = Mapping[str, tuple[str, ...]]
_ORDER = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_ANY_VALUE = "*"
_MOST_QUOTED = 9  # a column with more values could hold the names of ten patients
_CONDITION = re.compile(r"(.+?)\s*(>=|<=|!=|==|=|>|<)\s*(.+)")


def is_condition(text: str) -> bool:
    return _CONDITION.fullmatch(text) is not None


def column_of(condition: str) -> str:
    """The name that a condition starts with, as it is written there."""
    return parts[1] if (parts := _CONDITION.fullmatch(condition)) else condition


def rows_meeting(table: pd.DataFrame, where: Sequence[str], codes: Codes) -> tuple[dict[str, Array], Array]:
    """The rows that meet each condition of `data.where`, and those that meet them all."""
    met = {one: meets(table, one, "data.where", codes) == 1 for one in conditions_in(where, table.columns)}
    eligible = np.all([np.ones(len(table), dtype=bool), *met.values()], axis=0)
    if not eligible.any():
        raise DiariskError(f"No rows are left: none meets {' and '.join(met)}.")
    return met, eligible


def conditions_in(parts: Sequence[str], columns: Iterable[str]) -> list[str]:
    """The conditions in a list, even if it was split at a comma in a column's name."""
    names = set(map(spelling, columns))

    def is_whole(text: str) -> bool:
        parts = _CONDITION.fullmatch(text)
        return bool(parts and spelling(parts[1]) in names and "," not in parts[3])

    return list(rejoined(parts, is_whole))


def meets(table: pd.DataFrame, condition: str, setting: str, codes: Codes) -> Array:
    """1 where a row meets the condition, 0 where it does not, and NaN where its value is missing."""
    if not (parts := _CONDITION.fullmatch(condition)):
        raise DiariskError(f"{setting} cannot use {condition!r}. Write it like age>=40 or site=Leeds|York.")
    name, sign, wanted = parts.groups()
    cells = table[find(name, table.columns, setting)]
    if cells.name in codes:
        cells = cells.astype(object).mask(has_code(cells, codes[str(cells.name)]))
    if sign in _ORDER:
        read = numbers if np.isfinite(number(wanted)) else years
        values, limit = read(cells), read(pd.Series([wanted]))[0]
        if not np.isfinite(limit) or np.isinf(values).any():
            raise DiariskError(f"{setting}: {condition} needs plain numbers, or dates such as 2024-01-31.")
        return np.asarray(np.where(np.isnan(values), np.nan, _ORDER[sign](values, limit)))
    keys, choices = pd.Series(each(cells, answer, "")), wanted.split("|")
    if wanted == _ANY_VALUE and not (keys == _ANY_VALUE).any():
        return np.asarray(keys.isin(NO_NUMBER) == (sign == "!="), dtype=float)
    if absent := set(map(answer, choices)) - set(keys.unique()):
        rows = keys[~keys.isin(BLANK)].value_counts()
        common = sorted(rows.index[rows >= FEWEST_PER_LEVEL]) if len(rows) <= _MOST_QUOTED else []
        held = listing([*common, *["other values"] * (len(common) < len(rows))]) or "nothing"
        raise DiariskError(f"{setting}: no row has {name} = {listing(sorted(absent))}. It holds {held}.")
    equal = np.any([_equals(cells, keys, choice) for choice in choices], axis=0)
    return np.where(keys.isin(NOT_AVAILABLE) & ~equal, np.nan, equal != (sign == "!="))


def _equals(cells: pd.Series, keys: pd.Series, choice: str) -> Array:
    """Among codes such as `250.1` and `250.10`, the one that is written like the choice is meant."""
    equal = (keys == answer(choice)).to_numpy()
    spell = code_spelling(cells[equal].unique())
    exactly = equal & (each(cells, spell, "") == spell(choice)) if spell is not key else equal
    return np.asarray(exactly if exactly.any() else equal)
