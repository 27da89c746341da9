"""Columns on one scale, so that rows can be compared whatever their units."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from diarisk.data.sample import Array

MOST_COLUMNS = 60
_FINE = 0.1  # the chance that two strangers have the same value
_REDUNDANT = 0.97  # the share of a column's variance that others explain


@dataclass(frozen=True, eq=False)
class Ranks:
    """Each cell's `middle` rank as a share, NaN if it is missing, and the share of cells `tied` with it."""

    middle: Array
    tied: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        middle, tied = (np.full(values.shape, np.nan, dtype=np.float32, order="F") for _ in range(2))
        for j, column in enumerate(values.T):
            present = ~np.isnan(column)
            codes = pd.factorize(column[present], sort=True)[0]
            shares = np.bincount(codes) / max(1, len(codes))
            middle[present, j], tied[present, j] = (np.cumsum(shares) - shares / 2)[codes], shares[codes]
        return cls(middle, tied)

    def __len__(self) -> int:
        return len(self.middle)

    def rows(self, index: Array) -> Self:
        return type(self)(self.middle[index], self.tied[index])

    def columns(self, index: Array) -> Self:
        return type(self)(self.middle[:, index], self.tied[:, index])

    @property
    def agreement(self) -> Array:
        """The chance that two rows are tied, or that one has no value, in each column."""
        return np.asarray(np.nan_to_num(self.tied, nan=1).mean(axis=0))

    @property
    def fine(self) -> Array:
        """The columns in which strangers seldom have the same value."""
        filled = np.maximum(1, (~np.isnan(self.tied)).sum(axis=0))
        return np.asarray((np.nansum(self.tied, axis=0) / filled < _FINE) & (filled > len(self) / 4))

    def differences(self, pairs: Array) -> Array:
        """How far apart the two rows of each pair are in each column."""
        return np.asarray(np.abs(self.middle[pairs[:, 0]] - self.middle[pairs[:, 1]]))

    def informative(self) -> Array:
        """The most varied columns, less any that follows from others, as BMI does from height and weight."""
        order = np.argsort(self.agreement, kind="stable")[:MOST_COLUMNS]
        scores = np.nan_to_num(ndtri(self.middle[:: 1 + len(self) // 5000, order].astype(float)))
        scores -= scores.mean(axis=0)
        if len(scores) < 3 * len(order):
            return np.sort(order)
        unexplained = np.diag(np.linalg.qr(scores, mode="r")) ** 2
        informative: Array = order[unexplained > (1 - _REDUNDANT) * np.sum(scores**2, axis=0)]
        return np.sort(informative)
