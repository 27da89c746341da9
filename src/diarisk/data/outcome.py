"""The outcome column: which of its values mean disease."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data.cells import (
    BLANK,
    NO_NUMBER,
    UNANSWERED,
    answer,
    as_written,
    code_spelling,
    each,
    has_code,
    key,
    tidy,
)
from diarisk.data.names import list_setting, rejoined
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, counted, listing, unknown

_NO_OUTCOME = (NO_NUMBER - {"none"}) | UNANSWERED
_MOST_VALUES = 12


@dataclass(frozen=True)
class Outcome:
    """`meaning` is existing, undiagnosed or future."""

    name: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    meaning: str = "existing"
    missing_codes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        cells: pd.Series,
        positive: object,
        meaning: str,
        missing_codes: tuple[str, ...] = (),
        negative: object = None,
    ) -> Self:
        """Sort a column's values into disease and no disease, or ask where that would be a guess."""
        name, labels = str(cells.name), _labels(cells, missing_codes)
        cases = _named(positive, labels, f"value of {name} (data.positive)")
        others = _named(negative, labels, f"value of {name} (data.negative)")
        # A dash beside a plus is a result. Any other word for missing is a label only if it is named.
        meant = cases | others | ({"-", "–"} if "+" in labels else set())
        labels = {code: label for code, label in labels.items() if code in meant or code not in _NO_OUTCOME}
        if len(labels) < 2:
            held = f"only {listing(label.text for label in labels.values())}" if labels else "no values"
            raise DiariskError(f"{name} holds {held}. A model needs people with and without diabetes.")
        if not cases and not others and set(labels) != {"0", "1"}:
            raise DiariskError(
                f"{name} holds {listing(label.text for label in labels.values())}. "
                "Which of these means disease? "
                f"Say so with data.positive={'VALUE' if len(labels) == 2 else '[VALUE,...]'} (or --positive)."
            )
        cases = cases or (set(labels) - others if others else {"1"})
        if cases & others or not set() < cases < set(labels):
            raise DiariskError(
                f"data.positive and data.negative must each leave some values of {name} to the other."
            )
        disease = tuple(label.text for code, label in labels.items() if code in cases)
        unnamed = [label for code, label in labels.items() if code not in cases | others]
        if len(unnamed) > (0 if others else 1):
            raise _unnamed_labels(name, disease, unnamed)
        healthy = tuple(label.text for code, label in labels.items() if code not in cases)
        return cls(name, disease, healthy, meaning, missing_codes)

    def read(self, cells: pd.Series, judged: Array | bool = True) -> Array:
        """1 for disease, 0 for none and NaN where it is not known. Only `judged` rows must be readable."""
        codes = dict.fromkeys(_NO_OUTCOME, np.nan)
        for spell in (answer, as_written):
            codes |= {
                spell(label): float(label in self.positive) for label in (*self.negative, *self.positive)
            }
        y = each(cells, lambda value: codes.get(_code(value, codes), np.inf), np.nan)
        y[has_code(cells, self.missing_codes)] = np.nan
        if (strange := np.isinf(y) & judged).any():
            raise DiariskError(
                f"{self.name} holds {listing(cells[strange].unique(), 5)}, but the model knows "
                f"{listing(self.positive)} (disease) and {listing(self.negative)}. "
                "Say which values mean disease with --positive."
            )
        return np.where(np.isinf(y), np.nan, y)


@dataclass(frozen=True)
class _Label:
    text: str
    rows: int


def _labels(cells: pd.Series, missing_codes: tuple[str, ...]) -> dict[str, _Label]:
    """Each value under its commonest spelling, by its code."""
    counts = pd.Series(each(cells[~has_code(cells, missing_codes)], tidy, "")).value_counts()
    labels: dict[str, _Label] = {}
    spell = answer if code_spelling(counts.index[: 10 * _MOST_VALUES]) is key else as_written
    for text, rows in counts.head(10 * _MOST_VALUES).items():
        shown = key(text) if spell is answer and key(text).isdigit() else str(text)
        first = labels.get(spell(text), _Label(shown, 0))
        labels[spell(text)] = _Label(first.text, first.rows + rows)
    if len(counts) > 10 * _MOST_VALUES or len(labels.keys() - _NO_OUTCOME) > _MOST_VALUES:
        raise DiariskError(f"{cells.name} has too many values to be an outcome. Name a yes/no column.")
    return {code: labels[code] for code in sorted(labels) if code not in BLANK}


def listed(setting: object) -> list[object]:
    """The values of a setting that takes one or several."""
    return [] if setting is None else list(setting) if isinstance(setting, list | tuple) else [setting]


def _named(setting: object, labels: dict[str, _Label], what: str) -> set[str]:
    values = list(rejoined(list(map(tidy, listed(setting))), lambda text: _code(text, labels) in labels))
    for value in values:
        if _code(value, labels) not in labels:
            raise unknown(what, value, (label.text for label in labels.values()))
    return {_code(value, labels) for value in values}


def _code(cell: object, known: Container[str]) -> str:
    """A code such as `250.10` counts as it is written, if it is known that way."""
    return as_written(cell) if as_written(cell) in known else answer(cell)


def _unnamed_labels(name: str, disease: tuple[str, ...], unnamed: list[_Label]) -> DiariskError:
    """A second word for the disease would otherwise turn its cases into healthy people."""
    counts = "; ".join(f"{label.text} in {counted(label.rows, 'row')}" for label in unnamed)
    return DiariskError(
        f"{listing(disease)} means disease, but {name} also holds: {counts}. Add those that mean disease to "
        f"{list_setting('data.positive', [*disease, '...'])}, and list those that mean none in "
        "data.negative=[...] (or use --positive and --negative). Leave out any others with "
        f"data.where=[{name}!=VALUE]."
    )
