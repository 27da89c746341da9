"""The participant flow: every row that is left out is counted, by outcome."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.sample import Array
from diarisk.errors import DiariskError


@dataclass(frozen=True)
class Exclusion:
    reason: str
    cases: int
    others: int
    unknown: int

    @classmethod
    def of(cls, reason: str, y: Array) -> "Exclusion":
        return cls(reason, int(np.sum(y == 1)), int(np.sum(y == 0)), int(np.isnan(y).sum()))

    @property
    def rows(self) -> int:
        return self.cases + self.others + self.unknown


class Flow:
    """A table and its outcomes as rows are left out. `positions` are the kept rows' places in the source.

    `met` gives the rows that meet each condition of `data.where`.
    """

    def __init__(self, table: pd.DataFrame, y: Array, met: Mapping[str, Array]) -> None:
        self.table, self.y = table, y
        self.positions = np.arange(len(table))
        self.exclusions: list[Exclusion] = []
        for condition, rows in met.items():
            self.exclude(~rows[self.positions], f"not {condition}")
        self.exclude(np.isnan(self.y), "no outcome")

    def exclude(self, rows: Array, reason: str) -> None:
        if not rows.any():
            return
        if rows.all():
            raise DiariskError(f"No rows are left: the last {len(rows):,} were left out ({reason}).")
        self.exclusions.append(Exclusion.of(reason, self.y[rows]))
        self.table, self.y, self.positions = self.table[~rows], self.y[~rows], self.positions[~rows]
