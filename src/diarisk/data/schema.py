"""What a model expects of its input, and the one place where input is made to conform."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data.cells import has_code
from diarisk.data.column import Column
from diarisk.data.conditions import column_of
from diarisk.data.eligibility import Eligibility
from diarisk.data.names import heading
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError, listing

_DATE = "a date such as 2024-01-31"
_NUMBER = "a plain number (no unit, and no comma that could mark thousands)"
_RETRAIN = (
    "is needed, as this model was stored in format 1: give it, or retrain the model to allow for a blank"
)


@dataclass(frozen=True, eq=False)
class Conformed:
    """Rows as the model reads them. A row that is not `usable` says why in `notes`."""

    values: Array
    usable: Array
    notes: Array


@dataclass(frozen=True)
class Schema:
    """`required` names predictors that no row may lack; `fewest_values` is how many a row must have.

    `unaveraged` names those that a model of format 1 cannot do without, as it cannot average over them.
    """

    columns: tuple[Column, ...]
    outcome: Outcome
    id: str | None = None
    required: tuple[str, ...] = ()
    fewest_values: int = 1
    unaveraged: tuple[str, ...] = ()
    weighting: Weighting = field(default_factory=Weighting)
    eligibility: Eligibility = field(default_factory=Eligibility)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def inputs(self) -> list[Column]:
        """The predictors, then any other column that says who is eligible."""
        others = {one.column.name: one.column for one in self.eligibility.criteria}
        return [*self.columns, *(column for name, column in others.items() if name not in self.names)]

    @property
    def roles(self) -> list[str]:
        """The other columns that it remembers: the outcome, the id and those that weigh the rows."""
        weighting = self.weighting
        survey = (weighting.weight, weighting.cluster, weighting.strata)
        ends = map(column_of, weighting.competing)
        return [name for name in (self.outcome.name, self.id, *weighting.time, *ends, *survey) if name]

    def only_for(self, where: Sequence[str], others: Sequence[Column] = ()) -> Self:
        """With these conditions binding. `others` describes their columns better than the predictors do."""
        afterwards = set(self.roles) - set(self.names)
        return replace(self, eligibility=Eligibility.of(where, [*self.columns, *others], afterwards))

    @property
    def may_be_unknown(self) -> Array:
        """The predictors whose blank is neither refused, as a required one's is, nor an unticked box."""
        return np.array([not (one.is_tick_box or one.name in self.required) for one in self.columns])

    def conform(self, table: pd.DataFrame) -> Conformed:
        """Read the predictors from a table, whatever their order and letter case, and judge each row."""
        rows = self._predictors(table)
        for condition, failing in self.eligibility.failing(table).items():
            rows.usable[failing] = False
            rows.notes[failing] = f"Not eligible: the model is only for people with {condition}."
        return rows

    def _predictors(self, table: pd.DataFrame) -> Conformed:
        cells = _cells(self.columns, table)
        values = _read(self.columns, cells)
        usable, notes = np.ones(len(table), dtype=bool), np.full(len(table), "", dtype=object)
        low, high = np.array([column.seen or (0, len(column.levels)) for column in self.columns]).T
        if (ordinary := (values >= low) & (values <= high)).all():
            return Conformed(values, usable, notes)
        unknown = notes.copy()
        for j in np.flatnonzero(~ordinary.all(axis=0)):
            column = self.columns[j]
            for rows, refused, note in self._remarks(column, values[:, j]):
                notes[rows] += f"{column.name} {note}. "
                usable[rows] &= not refused
            for rows, words in _unknown(column, cells[j], np.isnan(values[:, j])):
                unknown[rows] += f", {words}"
        scant = (~np.isnan(values)).sum(axis=1) < self.fewest_values
        notes[scant] = f"Too few values: the model needs at least {self.fewest_values} of its predictors. "
        noted = ~ordinary.all(axis=1)
        notes[noted] = [
            f"{note}Unknown:{names[1:]}." if names else note[:-1]
            for note, names in zip(notes[noted], unknown[noted], strict=True)
        ]
        values[np.isinf(values)] = np.nan
        return Conformed(values, usable & ~scant, notes)

    def lacks_unaveraged(self, values: Array) -> Array:
        return np.asarray(np.isnan(values[:, np.isin(self.names, self.unaveraged)]).any(axis=1))

    def _remarks(self, column: Column, values: Array) -> Iterator[tuple[Array, bool, str]]:
        """The rows that each remark applies to, whether it refuses them, and its words."""
        if column.name in self.required:
            yield np.isnan(values), True, f"is needed: give one of {listing(column.levels)}"
        elif column.name in self.unaveraged:
            yield np.isnan(values), True, _RETRAIN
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


def _unknown(column: Column, cells: pd.Series, gaps: Array) -> Iterator[tuple[Array, str]]:
    """The rows that lack the predictor, with its name and any code that was read as unknown."""
    if column.is_tick_box or not gaps.any():
        return
    for code in column.missing_codes:
        coded = gaps & has_code(cells, [code])
        gaps = gaps & ~coded
        yield coded, f"{column.name} (given as {code})"
    yield gaps, column.name


def read_columns(columns: Sequence[Column], table: pd.DataFrame) -> Array:
    """One float for each predictor of each row, as `Column.read` gives it."""
    return _read(columns, _cells(columns, table))


def _read(columns: Sequence[Column], cells: list[pd.Series]) -> Array:
    values = np.empty((len(cells[0]), len(columns)), order="F")
    for j, column in enumerate(columns):
        values[:, j] = column.read(cells[j])
    return values


def _cells(columns: Sequence[Column], table: pd.DataFrame) -> list[pd.Series]:
    """The table's column for each predictor."""
    received: dict[str, list[str]] = {}
    for name in table.columns.tolist():
        received.setdefault(heading(name), []).append(name)
    if absent := [column.name for column in columns if heading(column.name) not in received]:
        raise DiariskError(
            f"The input lacks {listing(absent)}.\n"
            f"  Expected: {listing((column.name for column in columns), 30)}\n"
            f"  Received: {listing(table.columns, 30)}"
        )
    cells = []
    for column in columns:
        name, *others = received[heading(column.name)]
        if others:
            raise DiariskError(f"The input has more than one column called {column.name}. Keep one.")
        cells.append(table[name])
    return cells
