"""Whom a model is for: the conditions of its `data.where`, which bind wherever it goes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.conditions import asks_for_any_value, column_of, conditions_in, truth_of, without_codes
from diarisk.data.findings import Finding
from diarisk.data.names import compact, spelling
from diarisk.data.sample import Array
from diarisk.errors import listing

_FEW = 0.05


@dataclass(frozen=True)
class Criterion:
    """A condition, and its column as the training file held it, before any row was left out."""

    condition: str
    column: Column

    def truth(self, table: pd.DataFrame) -> Array:
        return truth_of(self.condition, without_codes(table[self.column.name], self.column.missing_codes))


@dataclass(frozen=True)
class Eligibility:
    criteria: tuple[Criterion, ...] = ()

    @classmethod
    def of(cls, where: Sequence[str], columns: Sequence[Column], not_at_baseline: Collection[str]) -> Self:
        """A condition on the outcome, on the follow-up or on having been measured only chose the sample."""
        known = {spelling(column.name): column for column in columns}
        later = set(map(spelling, not_at_baseline))
        return cls(
            tuple(
                Criterion(condition, known.get(spelling(name), Column(name)))
                for condition in conditions_in(where, [*known, *later])
                if spelling(name := column_of(condition)) not in later and not asks_for_any_value(condition)
            )
        )

    @property
    def conditions(self) -> list[str]:
        return [criterion.condition for criterion in self.criteria]

    def failing(self, table: pd.DataFrame) -> dict[str, Array]:
        """The rows that are known to fail each condition whose column the table has."""
        return {one.condition: one.truth(table) == 0 for one in self.criteria if one.column.name in table}

    def met(self, table: pd.DataFrame) -> Array:
        """The rows that are not known to fail any."""
        return np.asarray(~np.any([np.zeros(len(table), dtype=bool), *self.failing(table).values()], axis=0))

    def doubts(self, table: pd.DataFrame) -> Iterator[Finding]:
        """Conditions whose columns are absent or often blank, and those that a code meets by being new."""
        if absent := [one for one in self.criteria if one.column.name not in table]:
            names = tuple(dict.fromkeys(one.column.name for one in absent))
            message = (
                f"The model is only for people with {' and '.join(one.condition for one in absent)}. "
                f"That was not checked, as the input lacks {listing(names)}."
            )
            remedy = "Add the column, or leave the others out yourself."
            yield Finding("eligibility-not-checked", names, message, remedy)
        for one in (one for one in self.criteria if one.column.name in table):
            name, truth = one.column.name, one.truth(table)
            if np.isnan(truth).sum() > _FEW * len(truth):
                message = f"{one.condition} was not checked in the rows in which {name} is missing."
                remedy = "Fill it in, or leave those rows out yourself."
                yield Finding("eligibility-not-checked", (name,), message, remedy)
            if one.column.levels and (np.isinf(one.column.read(table[name])) & (truth == 1)).any():
                message = (
                    f"{name} has values that training did not, which were taken to meet {one.condition}. "
                    f"Training had {listing(one.column.levels)}."
                )
                yield Finding(
                    "eligibility-not-checked", (name,), message, "Map them with a dataset's recode."
                )

    def waiving(self, names: Collection[str]) -> Self:
        """Without the conditions on these columns. Each may also be given as the whole condition."""
        waived = {compact(column_of(name)) for name in names}
        return replace(
            self, criteria=tuple(one for one in self.criteria if compact(one.column.name) not in waived)
        )
