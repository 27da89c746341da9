"""Centres of at least five patients, which stand in for rows wherever a model has to keep examples."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from diarisk.data.sample import Array, Sample
from diarisk.models.encoding import encoding_of

FEWEST_PATIENTS = 5


def cells(matrix: Array, groups: Array, most: int, seed: int = 0) -> list[Array]:
    """Up to `most` equal sets of similar rows. Each has five or more, all of different patients."""
    shuffled = np.random.default_rng(seed).permutation(len(groups))
    rows = shuffled[~pd.Index(groups[shuffled]).duplicated()][: 40 * most]
    return _halve(matrix, rows, max(1, min(most, len(rows) // FEWEST_PATIENTS)))


def _halve(matrix: Array, rows: Array, parts: int) -> list[Array]:
    if parts == 1:
        return [rows]
    centred = matrix[rows] - matrix[rows].mean(axis=0)
    along = centred[:, np.argmax(np.einsum("ij,ij->j", centred, centred))]
    for _ in range(2):  # power iteration towards the direction of most spread
        along = centred @ (along @ centred)
    rows = rows[np.argsort(along, kind="stable")]
    cut = len(rows) * (parts // 2) // parts
    return _halve(matrix, rows[:cut], parts // 2) + _halve(matrix, rows[cut:], parts - parts // 2)


def typical_rows(sample: Sample, most: int) -> Array:
    """Made-up profiles that together resemble the cohort.

    A measurement is its mean in a cell. Categories are shared out among the cells in the cohort's own
    proportions, each to the cells where it is commonest, so that the less common ones are not lost.
    """
    sets = cells(encoding_of(sample, "normal")(sample.values), sample.groups, most)
    profiles = np.empty((len(sets), len(sample.features)))
    for j, feature in enumerate(sample.features):
        column = sample.values[:, j]
        if feature.levels:
            codes = np.nan_to_num(column, nan=len(feature.levels)).astype(int)
            shares = np.array(
                [np.bincount(codes[s], minlength=len(feature.levels) + 1) / len(s) for s in sets]
            )
            profiles[:, j] = np.append(np.arange(len(feature.levels)), np.nan)[_share_out(shares)]
        else:
            seen = [column[s][~np.isnan(column[s])] for s in sets]
            profiles[:, j] = [part.mean() if len(part) >= FEWEST_PATIENTS else np.nan for part in seen]
    return profiles


def _share_out(shares: Array) -> Array:
    seats = np.searchsorted(np.cumsum(shares.sum(axis=0)), np.arange(len(shares)) + 0.5)
    return seats[linear_sum_assignment(shares[:, seats], maximize=True)[1]]
