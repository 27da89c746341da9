"""Splits that keep each patient on one side, and the share of cases even."""

from typing import NamedTuple

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.errors import DiariskError


class Fold(NamedTuple):
    train: Array
    test: Array

    @classmethod
    def testing(cls, rows: Array) -> "Fold":
        return cls(np.flatnonzero(~rows), np.flatnonzero(rows))


def _places(sample: Sample, seed: int) -> Array:
    """Line the patients up by outcome and roughly by size, at random otherwise. Gives each row's place."""
    _, patient, size = np.unique(sample.groups, return_inverse=True, return_counts=True)
    cases = np.bincount(patient, sample.y)
    jitter = np.random.default_rng(seed).uniform(1, 2, len(size))
    return np.argsort(np.lexsort((size * jitter, cases == size, cases > 0)))[patient]


def stratified_folds(sample: Sample, folds: int, seed: int) -> list[Fold]:
    """Deal the patients into folds: fewer than asked, if some would have no case or no other."""
    if (folds := min(folds, sample.rarer_class)) < 2:
        raise DiariskError("Too few patients have the rarer outcome to split them into folds.")
    fold = _places(sample, seed) % folds
    return [Fold.testing(fold == k) for k in range(folds)]


def holdout(sample: Sample, share: float, seed: int) -> Fold:
    place = _places(sample, seed)
    return Fold.testing(np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5))


def leave_each_out(sample: Sample, levels: Array) -> list[Fold]:
    """A fold for each level. A patient who is tested in one is not trained on there, wherever else seen."""
    tests = [levels == level for level in np.unique(levels)]
    return [Fold(np.flatnonzero(~np.isin(sample.groups, sample.groups[t])), np.flatnonzero(t)) for t in tests]
