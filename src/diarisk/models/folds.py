"""Splits that keep each patient on one side, and the share of cases even."""

from typing import NamedTuple

import numpy as np

from diarisk.data.sample import Array, Design, Sample, rarer_class
from diarisk.errors import DiariskError

_FEWEST_CLUSTERS = 10  # with each outcome


class Fold(NamedTuple):
    train: Array
    test: Array

    @classmethod
    def testing(cls, rows: Array) -> Fold:
        return cls(np.flatnonzero(~rows), np.flatnonzero(rows))


def splits_by_cluster(sample: Sample) -> bool:
    """Neighbours resemble each other, so a survey's clusters stay whole if there are enough to deal out."""
    if not sample.design or len(np.unique(sample.design.cluster)) == sample.patients:
        return False
    return (
        rarer_class(sample.y[sample.known], _home_cluster(sample.design, sample.groups)[sample.known])
        >= _FEWEST_CLUSTERS
    )


def _home_cluster(design: Design, groups: Array) -> Array:
    """The cluster of each patient's first row."""
    _, first, patient = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(design.cluster[first][patient])


def _places(sample: Sample, seed: int) -> Array:
    """Line patients or clusters up by outcome and roughly by size, else at random. Gives each row's place."""
    units = (
        _home_cluster(sample.design, sample.groups)
        if sample.design and splits_by_cluster(sample)
        else sample.groups
    )
    _, unit, size = np.unique(units, return_inverse=True, return_counts=True)
    cases, known = np.bincount(unit, sample.y), np.bincount(unit, sample.known)
    jitter = np.random.default_rng(seed).uniform(1, 2, len(size))
    return np.argsort(np.lexsort((size * jitter, known > 0, cases == size, cases > 0)))[unit]


def stratified_folds(sample: Sample, folds: int, seed: int) -> list[Fold]:
    """Deal the patients into folds: fewer than asked, if some would have no case or no other."""
    place = _places(sample, seed)
    if (folds := min(folds, rarer_class(sample.y[sample.known], place[sample.known]))) < 2:
        raise DiariskError("Too few patients have the rarer outcome to split them into folds.")
    return [Fold.testing(place % folds == k) for k in range(folds)]


def holdout(sample: Sample, share: float, seed: int) -> Fold:
    place = _places(sample, seed)
    return Fold.testing(np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5))


def leave_each_out(sample: Sample, levels: Array) -> list[Fold]:
    """A fold for each level. A patient who is tested in one is not trained on there, wherever else seen."""
    tests = [levels == level for level in np.unique(levels)]
    return [Fold(np.flatnonzero(~np.isin(sample.groups, sample.groups[t])), np.flatnonzero(t)) for t in tests]
