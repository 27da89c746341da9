"""Learning how to turn predictors into a scaled matrix with no gaps."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from diarisk.data.sample import Array, Sample
from diarisk.errors import unknown
from diarisk.scoring.parts.encoding import Encoding

SCALES = ("standard", "range", "normal", "none")
_FEWEST_ROWS = 3
_PRIOR_ROWS = 20
_SHARES = np.array([0.002, 0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99, 0.998])


def medians(values: Array) -> Array:
    """Each column's median, or 0 for an empty column."""
    return np.array(
        [np.median(seen) if len(seen := column[~np.isnan(column)]) else 0.0 for column in values.T]
    )


def case_shares(sample: Sample, j: int) -> Array:
    """The share of cases at each level, and last among the missing."""
    slots = len(sample.features[j].levels) + 1
    codes = np.nan_to_num(sample.values[:, j], nan=slots - 1).astype(int)
    cases, rows = (
        np.bincount(codes, sample.weight * sample.y, slots),
        np.bincount(codes, sample.weight, slots),
    )
    return np.asarray((cases + _PRIOR_ROWS * sample.prevalence) / (rows + _PRIOR_ROWS))


def encoding_of(sample: Sample, scale: str, flags: bool = True) -> Encoding:
    """Without `flags` there is one output for each predictor, and a category is its code.

    `standard` and `normal` give measurements unit variance, and a yes/no the same size as if it were
    evenly split, so that a rare answer is not blown up. `range` is (x − mean) / range.
    """
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    values = sample.values
    plain = [j for j, feature in enumerate(sample.features) if len(feature.levels) <= 2 or not flags]
    bent = {j: curve for j in plain if scale == "normal" and (curve := _curve(values[:, j]))}
    plain.sort(key=lambda j: j not in bent)
    marks = [(j, mark) for j in range(values.shape[1]) if flags for mark in _marks(sample, j)]
    source = np.array([*plain, *(j for j, _ in marks)], dtype=int)
    unscaled = Encoding(
        source=source,
        fill=medians(values[:, plain]),
        flags=np.array([mark for _, mark in marks]),
        reach=np.array([reach for reach, _ in bent.values()]),
        curves=np.array([heights for _, heights in bent.values()]),
        centre=np.zeros(len(source)),
        spread=np.ones(len(source)),
    )
    if scale == "none":
        return unscaled
    matrix = unscaled(values)
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    spread = high - low
    if scale != "range":
        two_valued = ((matrix == low) | (matrix == high)).all(axis=0)
        spread = np.where(two_valued, spread / 2, matrix.std(axis=0))
        spread[len(plain) :] *= np.sqrt(2)
    return replace(unscaled, centre=matrix.mean(axis=0), spread=np.where(spread > 0, spread, 1))


def _marks(sample: Sample, j: int) -> list[float]:
    column = np.nan_to_num(sample.values[:, j], nan=np.inf)
    levels = len(sample.features[j].levels)
    return [
        mark
        for mark in (*range(levels if levels > 2 else 0), np.inf)
        if np.sum(column == mark) >= _FEWEST_ROWS
    ]


def _curve(column: Array) -> tuple[float, Array] | None:
    """Halfway between the standardised value and its normal score, which tames tails and keeps order."""
    seen = np.sort(column[~np.isnan(column)])
    knots = np.unique(seen[(_SHARES * len(seen)).astype(int)]) if len(seen) else seen
    if len(knots) <= 2:
        return None
    rank = (np.searchsorted(seen, knots, "left") + np.searchsorted(seen, knots, "right")) / 2
    scores = (ndtri(rank / len(seen)) + np.clip((knots - seen.mean()) / seen.std(), -4, 4)) / 2
    away = knots - np.median(seen)
    reach = float(np.median(np.abs(away[away != 0])))
    places = [-1, *(away / (np.abs(away) + reach)), 1]
    return reach, np.interp(np.linspace(-1, 1, 65), places, [scores[0] - 1.5, *scores, scores[-1] + 1.5])
