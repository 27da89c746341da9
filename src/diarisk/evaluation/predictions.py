"""Risks for rows that the model had not seen, with all that is needed to judge them."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from diarisk.data.sample import Array, rarer_class
from diarisk.scoring.flag import is_flagged


@dataclass(frozen=True, eq=False)
class Predictions:
    """An entry for each time that a row was scored: once for each repeat that tested it.

    `threshold` is that of the fold's own model. `benefit_at` is the threshold at which net benefit is
    taken, which has to be the same for models that are compared. `weight` corrects for prevalence.
    """

    row: Array
    group: Array
    repeat: Array
    fold: Array
    y: Array
    weight: Array
    risk: Array
    threshold: Array
    benefit_at: Array

    @classmethod
    def of(
        cls,
        y: Array,
        risk: Array,
        threshold: Array | float,
        group: Array | None = None,
        prevalence: float | None = None,
    ) -> Self:
        """One score for each row, from one model."""
        row, zero, at = np.arange(len(y)), np.zeros(len(y), dtype=int), np.full(len(y), threshold)
        return cls(row, row if group is None else group, zero, zero, y, weights(y, prevalence), risk, at, at)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.y)

    def where(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def with_benefit_at(self, threshold: Array | float) -> Self:
        return replace(self, benefit_at=np.zeros(len(self)) + threshold)

    def repeats(self) -> list[Self]:
        return [self.where(self.repeat == repeat) for repeat in np.unique(self.repeat)]

    @property
    def flagged(self) -> Array:
        return is_flagged(self.risk, self.threshold)

    @property
    def rarer_class(self) -> int:
        return rarer_class(self.y, self.group)

    def confusion(self) -> dict[str, float]:
        """Counts of rows, averaged over repeats."""
        counts = np.bincount(2 * self.y + self.flagged, minlength=4) / len(np.unique(self.repeat))
        return dict(zip(("tn", "fp", "fn", "tp"), counts.tolist(), strict=True))


def weights(y: Array, prevalence: float | None) -> Array:
    """Weights that give the cases their share in the population."""
    if prevalence is None or not 0 < y.sum() < len(y):
        return np.ones(len(y))
    return np.asarray(np.where(y == 1, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean())))
