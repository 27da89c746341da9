"""The measurements and categories of a table, predictors or not, in the forms that compare its rows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data.cells import answer, as_labels, digest, each, numbers
from diarisk.data.cohort.ranks import Ranks
from diarisk.data.cohort.repeats import Matches, cell_prints, repeats_within
from diarisk.data.column import Column
from diarisk.data.sample import Array


@dataclass(frozen=True, eq=False)
class Described:
    """`values` has a number for each cell, even for text; `prints` has a hash of each."""

    names: Array
    values: Array
    prints: Array
    ranks: Ranks

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        values = np.empty(table.shape, order="F")
        for j, (_, cells) in enumerate(table.items()):
            values[:, j] = _as_numbers(as_labels(cells))
        prints = cell_prints([Column(name) for name in table.columns], values)
        return cls(table.columns.to_numpy(dtype=object), values, prints, Ranks.of(values))

    def only(self, names: Collection[str]) -> Self:
        return self._columns(pd.Index(self.names).isin(names))

    def without(self, names: Collection[str]) -> Self:
        return self._columns(~pd.Index(self.names).isin(names))

    def _columns(self, kept: Array) -> Self:
        if kept.all():
            return self
        return type(self)(
            self.names[kept], self.values[:, kept], self.prints[:, kept], self.ranks.columns(kept)
        )

    @cached_property
    def row_prints(self) -> Array:
        return np.asarray(self.prints.sum(axis=1))

    @cached_property
    def informative(self) -> Array:
        return self.ranks.informative()

    @cached_property
    def telling(self) -> Array:
        """The rows with enough values to tell one patient from another. A blank box counts as a no."""
        boxes = np.fmax.reduce(self.ranks.tied) == 1
        filled = (~np.isnan(self.values) | boxes).sum(axis=1)
        return np.asarray(2 * filled >= np.quantile(filled, 0.9))

    @cached_property
    def repeats(self) -> Matches:
        """The telling rows that equal an earlier one. A column that follows from others is no evidence."""
        repeated = pd.Index(self.row_prints).duplicated() & self.telling
        if not repeated.any() or not len(self.informative):
            return Matches(repeated, 0.0, False)
        among_telling = repeats_within(self.prints[:, self.informative][self.telling])
        return Matches(repeated, among_telling.expected, among_telling.beyond_chance)


def _as_numbers(cells: pd.Series) -> Array:
    values = numbers(cells)
    if (text := np.isinf(values)).any():
        values[text] = each(cells[text], _text_as_number, np.nan)
    return values


def _text_as_number(cell: object) -> float:
    text = answer(cell)
    return float(text) if text in ("0", "1") else -float(digest(text, "") % 2**24)
