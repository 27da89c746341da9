"""The participant flow: every row that is left out is counted, by outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.conditions import Codes, conditions_in, meets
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
    """A table and its outcomes as rows are left out. `positions` are the kept rows' places in the source."""

    def __init__(self, table: pd.DataFrame, y: Array, where: list[str], codes: Codes) -> None:
        self.table, self.y = table, y
        self.positions = np.arange(len(table))
        self.exclusions: list[Exclusion] = []
        where = conditions_in(where, table.columns)
        met = [meets(table, condition, "data.where", codes) == 1 for condition in where]
        for condition, rows in zip(where, met, strict=True):
            self.exclude(~rows[self.positions], f"not {condition}")
        self.exclude(np.isnan(self.y), "no outcome")

    def exclude(self, rows: Array, reason: str) -> None:
        if not rows.any():
            return
        if rows.all():
            raise DiariskError(f"No rows are left: the last {len(rows):,} were left out ({reason}).")
        self.exclusions.append(Exclusion.of(reason, self.y[rows]))
        self.table, self.y, self.positions = self.table[~rows], self.y[~rows], self.positions[~rows]
