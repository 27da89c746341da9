"""Risks for rows that the model had not seen, with all that is needed to judge them."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from diarisk.data.sample import Array, Sample, rarer_class
from diarisk.data.weights import Weights, at_prevalence
from diarisk.scoring.flag import is_flagged


@dataclass(frozen=True, eq=False)
class Predictions:
    """An entry for each time that a row was scored: once for each repeat that tested it.

    `threshold` is that of the fold's own model. `benefit_at` is the threshold at which net benefit is
    taken, which has to be the same for models that are compared. `weight` and `baseline_weight` are the
    row's `Weights`. The last three are its `Design`, and are 0 unless it comes from a survey.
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
    baseline_weight: Array
    cluster: Array
    stratum: Array
    stratum_size: Array

    @classmethod
    def of(
        cls,
        y: Array,
        risk: Array,
        threshold: Array | float,
        group: Array | None = None,
        prevalence: float | None = None,
        weight: Array | None = None,
    ) -> Self:
        """One score for each row, from one model."""
        row, zero, at = np.arange(len(y)), np.zeros(len(y), dtype=int), np.full(len(y), threshold)
        weight = at_prevalence(np.ones(len(y)) if weight is None else weight, y, prevalence)
        return cls(
            row,
            row if group is None else group,
            zero,
            zero,
            y,
            weight,
            risk,
            at,
            at,
            weight,
            zero,
            zero,
            zero,
        )

    @classmethod
    def of_sample(cls, sample: Sample, weights: Weights, risk: Array, threshold: Array | float) -> Self:
        scored = cls.of(sample.y, risk, threshold, sample.groups, weight=weights.outcome)
        return replace(
            scored, baseline_weight=weights.baseline, **(vars(sample.design) if sample.design else {})
        )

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
    def known(self) -> Array:
        """The entries whose outcome is known: all but those who left before the horizon."""
        return np.asarray(self.weight > 0)

    @property
    def rarer_class(self) -> int:
        return rarer_class(self.y[self.known], self.group[self.known])

    @property
    def unit(self) -> Array:
        """What the bootstrap draws: a survey's clusters, or else patients."""
        return self.cluster if self.stratum_size.any() else self.group

    @property
    def is_simple(self) -> bool:
        """Whether the cases are a simple random sample, and so the others, as classical tests assume."""
        even = all(len(np.unique(self.weight[self.y == label])) <= 1 for label in (0, 1))
        return even and not self.stratum_size.any()

    @property
    def prevalence(self) -> float:
        return float(np.average(self.y, weights=self.weight))

    def confusion(self, weighted: bool = False) -> dict[str, float]:
        """Counts of the rows with a known outcome, or sums of their weights, averaged over repeats."""
        totals = np.bincount(2 * self.y + self.flagged, self.weight if weighted else self.known, 4)
        return dict(
            zip(("tn", "fp", "fn", "tp"), (totals / len(np.unique(self.repeat))).tolist(), strict=True)
        )
