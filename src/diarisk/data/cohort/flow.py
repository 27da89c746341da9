"""The participant flow: every row that is left out is counted, by outcome."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.sample import Array, Ending
from diarisk.errors import DiariskError


@dataclass(frozen=True)
class Counts:
    """Rows by their `Ending`. With a follow-up, `others` reached the horizon without diabetes."""

    cases: int
    others: int
    unknown: int
    competing: int
    left: int

    @classmethod
    def of(cls, ending: Array) -> Counts:
        others, cases, competing, left = (int(np.sum(ending == one)) for one in Ending)
        return cls(cases, others, int(np.isnan(ending).sum()), competing, left)

    @property
    def rows(self) -> int:
        return self.cases + self.others + self.unknown + self.competing + self.left


@dataclass(frozen=True)
class Exclusion(Counts):
    reason: str

    @classmethod
    def because(cls, reason: str, ending: Array) -> Exclusion:
        return cls(**vars(Counts.of(ending)), reason=reason)


class Flow:
    """A table and its endings as rows are left out. `positions` are the kept rows' places in the source.

    `ending` is NaN where it is not known. `met` gives the rows that meet each condition of `data.where`.
    """

    def __init__(self, table: pd.DataFrame, ending: Array, met: Mapping[str, Array]) -> None:
        self.table, self.ending = table, ending
        self.positions = np.arange(len(table))
        self.exclusions: list[Exclusion] = []
        for condition, rows in met.items():
            self.exclude(~rows[self.positions], f"not {condition}")

    @property
    def y(self) -> Array:
        return np.asarray(self.ending == Ending.CASE, dtype=int)

    def exclude(self, rows: Array, reason: str) -> None:
        if not rows.any():
            return
        if rows.all():
            raise DiariskError(f"No rows are left: the last {len(rows):,} were left out ({reason}).")
        self.exclusions.append(Exclusion.because(reason, self.ending[rows]))
        self.table, self.ending, self.positions = self.table[~rows], self.ending[~rows], self.positions[~rows]
