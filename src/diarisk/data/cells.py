"""What a cell means, however it was typed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from diarisk.data.decimals import as_texts, matches, with_points
from diarisk.data.sample import Array
from diarisk.errors import DiariskError

_SHEET_ERRORS = {"#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
BLANK = frozenset({"", "?", ".", "nan", "null", *_SHEET_ERRORS})
# These name a category as well as they mark a gap ("medication: None"), so the column decides.
NOT_AVAILABLE = BLANK | {"na", "n/a", "n.a", "missing"}
NO_NUMBER = NOT_AVAILABLE | {"none", "unknown", "-", "--", "–", "—"}
UNANSWERED = (NOT_AVAILABLE - {""}) | {
    *("unknown", "not known", "don't know", "not recorded", "not assessed", "not tested"),
    *("not measured", "not done", "not available", "no answer", "refused", "pending"),
}
YES = frozenset({"1", "true", "yes", "y"})
NO = frozenset({"0", "false", "no", "n"})

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]{1,3})?")


_DECIMAL_CODE = re.compile(r"[0-9]+e[0-9]+|[0-9]*\.0*[1-9][0-9]*")


@dataclass(frozen=True)
class Labelled:
    """A number with a value label. A category reads the label; a measurement, the number or a gap."""

    label: str
    code: float
    is_gap: bool

    def __str__(self) -> str:
        return self.label


def as_labels(cells: pd.Series) -> pd.Series:
    """The cells with each `Labelled` as its text."""
    if cells.dtype != object:
        return cells
    plain = [cell.label if isinstance(cell, Labelled) else cell for cell in cells]
    return pd.Series(plain, index=cells.index, name=cells.name, dtype=object)


def tidy(cell: object) -> str:
    """The cell as text without stray spaces; a whole number has no `.0`."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(cell).split())


def _folded(cell: object) -> str:
    text = unicodedata.normalize("NFKC", tidy(cell)).casefold().replace("−", "-")
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def key(cell: object) -> str:
    """One spelling for cells that mean the same, such as ` Male` and `MALE`, or `1` and `1.0`."""
    text = _folded(cell)
    if _NUMBER.fullmatch(text):
        digits = f"{Decimal(text):f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return text


def as_written(cell: object) -> str:
    """Like `key`, but digits count as they stand, leading zeros aside: `250.10` is not `250.1`."""
    text = _folded(cell)
    return (text.lstrip("0") or "0") if is_number(text) and "e" not in text else text


def code_spelling(distinct: Iterable[object]) -> Callable[[object], str]:
    """How to spell a column of codes or ids. `1.0` is `1` among whole numbers, but not beside `1.5`."""
    return as_written if any(_DECIMAL_CODE.fullmatch(_folded(cell)) for cell in distinct) else key


def answer(cell: object) -> str:
    """Like `key`, but every way to say yes is `1` and every way to say no is `0`."""
    text = key(cell)
    return "1" if text in YES else "0" if text in NO else text


def digest(text: str, salt: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8, key=salt.encode()).digest())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def number(cell: object) -> float:
    """NaN for a missing value, and infinity for one that cannot be read."""
    if isinstance(cell, Labelled):
        return np.nan if cell.is_gap else cell.code
    text = answer(cell) if isinstance(cell, bool | np.bool_) else _folded(cell)
    return float(text) if is_number(text) else np.nan if text in NO_NUMBER else np.inf


def each(cells: pd.Series, meaning: Callable[[Any], object], missing: object) -> Array:
    """Apply `meaning` to a column, once for each distinct value."""
    dtype = object if isinstance(missing, str) else None
    if len(cells) == 1 and isinstance(cells.dtype, pd.StringDtype):  # quicker than factorizing
        return np.array([meaning(text) if isinstance(text := cells.array[0], str) else missing], dtype=dtype)
    try:
        codes, distinct = cells.array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise DiariskError(
            f"{cells.name} holds lists or other nested values. Leave it out of the table."
        ) from error
    return np.asarray(np.array([*map(meaning, distinct.tolist()), missing], dtype=dtype)[codes])


def numbers(cells: pd.Series) -> Array:
    """`number` for a column, which also reads decimal commas and thousands marks."""
    if cells.dtype.kind in "biuf":
        return np.array(cells.array, dtype=float)
    if isinstance(cells.dtype, pd.StringDtype):
        codes, texts = cells.array.factorize()
        return np.asarray(np.append(_read(as_texts(texts)), np.nan)[codes])
    values = each(cells, number, np.nan)
    if np.isinf(values).any():
        typed = np.array([isinstance(cell, str) for cell in cells])
        values[typed] = numbers(cells[typed].astype("string[pyarrow]"))
    return values


def _read(texts: pa.Array) -> Array:
    """Arrow converts the plain numbers, of which a large file has millions."""
    if not (plain := matches(texts, _NUMBER.pattern)).all():
        plain = matches(texts := with_points(texts), _NUMBER.pattern)
    values = np.empty(len(texts))
    values[plain] = texts.filter(plain).cast(pa.float64())
    values[~plain] = list(map(number, texts.filter(~plain).to_pylist()))
    return values


def is_code(cell: object, codes: Collection[str]) -> bool:
    return key(cell) in codes or (isinstance(cell, Labelled) and key(cell.code) in codes)


def has_code(cells: pd.Series, codes: Collection[str], values: Array | None = None) -> Array:
    """Which cells hold one of the codes, each given as its `key`, however the cell spells it.

    `values` are the cells' `numbers`, if they have been read already.
    """
    coded = np.zeros(len(cells), dtype=bool)
    for code in filter(is_number, codes):
        values = numbers(cells) if values is None else values
        coded |= values == float(code)
    if codes and cells.dtype.kind == "O":
        coded |= each(cells, lambda cell: is_code(cell, codes), False)
    return coded


def years(cells: pd.Series) -> Array:
    """Dates written year first, as years with a fraction. Infinity marks any other spelling."""
    text = each(cells, tidy, "")
    dates = pd.to_datetime(pd.Series(text), format="ISO8601", errors="coerce", utc=True)
    elapsed = (dates - pd.Timestamp("2000-01-01", tz="UTC")) / pd.Timedelta(days=365.25)
    return np.where(dates.isna(), np.where(np.isnan(numbers(cells)), np.nan, np.inf), 2000 + elapsed)


def answers(cells: pd.Series) -> Array:
    """The `answer` in each cell, or "" for none. A number with a decimal comma counts as that number."""
    codes, keys = pd.factorize(each(cells, answer, ""))
    values = numbers(pd.Series(keys, dtype=object))
    spelt = [
        key(value) if "," in text and np.isfinite(value) else text
        for text, value in zip(keys, values, strict=True)
    ]
    return np.asarray(np.array(spelt, dtype=object)[codes])
