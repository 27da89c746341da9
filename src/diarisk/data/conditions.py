"""Conditions on rows, such as `age>=40` or `site=Leeds|York`. They are parsed, never evaluated as code."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cells import (
    BLANK,
    NO_NUMBER,
    NOT_AVAILABLE,
    answer,
    answers,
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


def asks_for_any_value(condition: str) -> bool:
    parts = _CONDITION.fullmatch(condition)
    return bool(parts and parts[2] in ("=", "==") and parts[3] == _ANY_VALUE)


def with_numbers(condition: str, convert: Callable[[float], float]) -> str:
    """The same condition, for a column whose numbers were converted."""
    if not (parts := _CONDITION.fullmatch(condition)):
        return condition
    name, sign, wanted = parts.groups()
    choices = [
        f"{convert(number(one)):.12g}" if np.isfinite(number(one)) else one for one in wanted.split("|")
    ]
    return f"{name}{sign}{'|'.join(choices)}"


def rows_meeting(table: pd.DataFrame, settings: DataSettings, codes: Codes) -> tuple[dict[str, Array], Array]:
    """The rows that meet each condition of `data.sample` and `data.where`, and those that meet them all."""
    met = {
        condition: meets(table, condition, setting, codes) == 1
        for setting, conditions in (("data.sample", settings.sample), ("data.where", settings.where))
        for condition in conditions_in(conditions, table.columns)
    }
    eligible = np.all([np.ones(len(table), dtype=bool), *met.values()], axis=0)
    if not eligible.any():
        raise DiariskError(
            f"No rows are left: none meets {' and '.join(met)}." if met else "There are no rows."
        )
    return met, eligible


def conditions_in(parts: Sequence[str], columns: Iterable[str]) -> list[str]:
    """The conditions in a list, even if it was split at a comma in a column's name."""
    names = set(map(spelling, columns))

    def is_whole(text: str) -> bool:
        parts = _CONDITION.fullmatch(text)
        return bool(parts and spelling(parts[1]) in names and "," not in parts[3])

    return list(rejoined(parts, is_whole))


def meets(table: pd.DataFrame, condition: str, setting: str, codes: Codes) -> Array:
    """`truth_of` a condition that a user has just given. One that can only be a mistake is refused."""
    if not (parts := _CONDITION.fullmatch(condition)):
        raise DiariskError(f"{setting} cannot use {condition!r}. Write it like age>=40 or site=Leeds|York.")
    name, sign, wanted = parts.groups()
    cells = table[find(name, table.columns, setting)]
    cells = without_codes(cells, codes.get(str(cells.name), ()))
    if sign in _ORDER:
        values, limit = _ordered(cells, wanted)
        if not np.isfinite(limit) or np.isinf(values).any():
            raise DiariskError(f"{setting}: {condition} needs plain numbers, or dates such as 2024-01-31.")
        return truth_of(condition, cells)
    keys = pd.Series(answers(cells))
    if wanted != _ANY_VALUE and (absent := set(map(answer, wanted.split("|"))) - set(keys.unique())):
        rows = keys[~keys.isin(BLANK)].value_counts()
        common = sorted(rows.index[rows >= FEWEST_PER_LEVEL]) if len(rows) <= _MOST_QUOTED else []
        held = listing([*common, *["other values"] * (len(common) < len(rows))]) or "nothing"
        raise DiariskError(f"{setting}: no row has {name} = {listing(sorted(absent))}. It holds {held}.")
    return truth_of(condition, cells)


def truth_of(condition: str, cells: pd.Series) -> Array:
    """1 where a cell meets the condition, 0 where it does not, and NaN where it is missing or unreadable."""
    parts = _CONDITION.fullmatch(condition)
    assert parts
    _, sign, wanted = parts.groups()
    if sign in _ORDER:
        values, limit = _ordered(cells, wanted)
        return np.asarray(np.where(np.isfinite(values), _ORDER[sign](values, limit), np.nan))
    keys = pd.Series(answers(cells))
    if wanted == _ANY_VALUE and not (keys == _ANY_VALUE).any():
        return np.asarray(keys.isin(NO_NUMBER) == (sign == "!="), dtype=float)
    equal = np.any([_equals(cells, keys, choice) for choice in wanted.split("|")], axis=0)
    return np.where(keys.isin(NOT_AVAILABLE) & ~equal, np.nan, equal != (sign == "!="))


def without_codes(cells: pd.Series, codes: tuple[str, ...]) -> pd.Series:
    return cells.astype(object).mask(has_code(cells, codes)) if codes else cells


def _ordered(cells: pd.Series, limit: str) -> tuple[Array, float]:
    read = numbers if np.isfinite(number(limit)) else years
    return read(cells), read(pd.Series([limit]))[0]


def _equals(cells: pd.Series, keys: pd.Series, choice: str) -> Array:
    """Among codes such as `250.1` and `250.10`, the one that is written like the choice is meant."""
    equal = (keys == answer(choice)).to_numpy()
    spell = code_spelling(cells[equal].unique())
    exactly = equal & (each(cells, spell, "") == spell(choice)) if spell is not key else equal
    return np.asarray(exactly if exactly.any() else equal)
