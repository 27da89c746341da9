"""What a model expects of its input, and the one place where input is made to conform."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.names import heading
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing

SELDOM_MISSING = 0.05
_DATE = "a date such as 2024-01-31"
_NUMBER = "a plain number (no unit, and no comma that could mark thousands)"


@dataclass(frozen=True, eq=False)
class Conformed:
    """Rows as the model reads them. A row that is not `usable` says why in `notes`."""

    values: Array
    usable: Array
    notes: Array


@dataclass(frozen=True)
class Schema:
    """`required` names predictors that no row may lack; `fewest_values` is how many a row must have."""

    columns: tuple[Column, ...]
    outcome: Outcome
    id: str | None = None
    required: tuple[str, ...] = ()
    fewest_values: int = 1

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def conform(self, table: pd.DataFrame) -> Conformed:
        """Read the predictors from a table, whatever their order and letter case, and judge each row."""
        values = read_columns(self.columns, table)
        usable = np.ones(len(table), dtype=bool)
        notes = np.full(len(table), "", dtype=object)
        scant = (~np.isnan(values)).sum(axis=1) < self.fewest_values
        low, high = np.array([column.seen or (0, len(column.levels)) for column in self.columns]).T
        for j in np.flatnonzero(~((values >= low) & (values <= high)).all(axis=0)):
            for rows, refused, note in self._remarks(self.columns[j], values[:, j]):
                notes[rows] += f"{self.columns[j].name} {note}. "
                usable[rows] &= not refused
        notes[scant] = f"Too few values: the model needs at least {self.fewest_values} of its predictors. "
        noted = notes != ""
        notes[noted] = [note[:-1] for note in notes[noted]]
        values[np.isinf(values)] = np.nan
        return Conformed(values, usable & ~scant, notes)

    def _remarks(self, column: Column, values: Array) -> Iterator[tuple[Array, bool, str]]:
        """The rows that each remark applies to, whether it refuses them, and its words."""
        if column.name in self.required:
            yield np.isnan(values), True, f"is needed: give one of {listing(column.levels)}"
        elif column.missing_share < SELDOM_MISSING:
            yield np.isnan(values), False, "is missing, which it seldom was in training"
        unreadable = np.isinf(values)
        if column.levels:
            yield unreadable, True, f"is not one of: {listing(column.levels, 30)}"
            return
        yield (
            unreadable,
            True,
            f"is not {_DATE if column.is_date else _NUMBER}",
        )
        unusual = ~unreadable & ((values < column.seen[0]) | (values > column.seen[1]))
        if unusual.any():
            seen = f"{column.seen[0]:g} to {column.seen[1]:g} {column.unit}".strip()
            far = unusual & ((values < column.plausible[0]) | (values > column.plausible[1]))
            yield (
                far,
                True,
                f"is far outside the range seen in training ({seen}): check the value and its unit",
            )
            yield unusual & ~far, False, f"is outside the range seen in training ({seen})"


def read_columns(columns: Sequence[Column], table: pd.DataFrame) -> Array:
    """One float for each predictor of each row, as `Column.read` gives it."""
    received: dict[str, list[str]] = {}
    for name in table.columns.tolist():
        received.setdefault(heading(name), []).append(name)
    if absent := [column.name for column in columns if heading(column.name) not in received]:
        raise DiariskError(
            f"The input lacks {listing(absent)}.\n"
            f"  Expected: {listing((column.name for column in columns), 30)}\n"
            f"  Received: {listing(table.columns, 30)}"
        )
    values = np.empty((len(table), len(columns)), order="F")
    for j, column in enumerate(columns):
        name, *others = received[heading(column.name)]
        if others:
            raise DiariskError(f"The input has more than one column called {column.name}. Keep one.")
        values[:, j] = column.read(table[name])
    return values
