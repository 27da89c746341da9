"""How often each patient, or each of a survey's clusters, is drawn in each bootstrap resample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from diarisk.data.sample import Array
from diarisk.evaluation.predictions import Predictions

_COUNTS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Resampling:
    """The `units` that were scored, in order, with the `Design` of each."""

    units: Array
    stratum: Array
    stratum_size: Array

    @classmethod
    def of(cls, *parts: Predictions) -> Self:
        unit, stratum, size = np.hstack([(part.unit, part.stratum, part.stratum_size) for part in parts])
        units, first = np.unique(unit, return_index=True)
        return cls(units, stratum[first], size[first])

    def __len__(self) -> int:
        return len(self.units)

    def places(self, scored: Predictions) -> Array:
        """The row of a block of counts that each entry takes."""
        return np.searchsorted(self.units, scored.unit)

    def counts(self, resamples: int, seed: int) -> Iterator[Array]:
        """Blocks of shape (units, some resamples)."""
        rng, step = np.random.default_rng(seed), max(8, _COUNTS_AT_ONCE // len(self))
        draw = self._within_strata if self.stratum_size.any() else self._simply
        for start in range(0, resamples, step):
            yield np.array(draw(rng, min(step, resamples - start))).T.astype(float, order="C")

    def out_of_bag(self, counts: Array) -> Array:
        """The units that were not drawn, each over its chance of that, which is higher in a small stratum."""
        size = np.maximum(self.stratum_size, 1)[:, None]
        return np.asarray((counts == 0) / (1 - 1 / size) ** (size - 1))

    def _simply(self, rng: np.random.Generator, resamples: int) -> list[Array]:
        units = len(self)
        return [np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(resamples)]

    def _within_strata(self, rng: np.random.Generator, resamples: int) -> list[Array]:
        """Rao and Wu's: n − 1 of a stratum's n clusters, scaled up. Drawing n would halve a pair's variance.

        A cluster with nobody in these predictions is drawn like any other.
        """
        _, first, stratum, present = np.unique(
            self.stratum, return_index=True, return_inverse=True, return_counts=True
        )
        size = self.stratum_size[first]
        start = np.cumsum(size) - size
        seat = (
            np.argsort(np.argsort(stratum, kind="stable")) + (start - np.cumsum(present) + present)[stratum]
        )
        offset, choices = np.repeat(start, size - 1), np.repeat(size, size - 1)
        scale = self.stratum_size / (self.stratum_size - 1)
        return [
            scale * np.bincount(offset + rng.integers(choices), minlength=size.sum())[seat]
            for _ in range(resamples)
        ]
