"""Predictors as a matrix with no gaps. Each output comes from one predictor, which keeps SHAP exact."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from diarisk.data.sample import Array, Sample
from diarisk.errors import unknown

SCALES = ("standard", "range", "normal", "none")
_FEWEST_ROWS = 3
_SHARES = np.array([0.002, 0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99, 0.998])


def medians(values: Array) -> Array:
    """Each column's median, or 0 for an empty column."""
    return np.array(
        [np.median(seen) if len(seen := column[~np.isnan(column)]) else 0.0 for column in values.T]
    )


@dataclass(frozen=True, eq=False)
class Encoding:
    """First the numbers and two-level categories, median-filled; then a flag for each other level or gap.

    `source` gives each output's predictor. `flags` gives the value that sets each flag, with infinity
    for missing. The first `len(curves)` outputs are measurements that are taken towards their normal scores:
    each is squashed into 0–1 about its median by its `reach`, and then looked up in its row of `curves`.
    """

    source: Array
    fill: Array
    flags: Array
    reach: Array
    curves: Array
    centre: Array
    spread: Array

    @classmethod
    def of(cls, sample: Sample, scale: str, flags: bool = True) -> Self:
        """Without `flags` there is one output for each predictor, and a category is its code.

        `standard` and `normal` give measurements unit variance, and a yes/no the same size as if it were
        evenly split, so that a rare answer is not blown up. `range` is (x − mean) / range.
        """
        if scale not in SCALES:
            raise unknown("scale", scale, SCALES)
        values = sample.values
        plain = [j for j, feature in enumerate(sample.features) if len(feature.levels) <= 2 or not flags]
        bent = {j: found for j in plain if scale == "normal" and (found := _curve(values[:, j]))}
        plain.sort(key=lambda j: j not in bent)
        marks = [(j, mark) for j in range(values.shape[1]) if flags for mark in _marks(sample, j)]
        source = np.array([*plain, *(j for j, _ in marks)], dtype=int)
        reach, curves = (np.array([found[k] for found in bent.values()]) for k in (0, 1))
        parts = source, medians(values[:, plain]), np.array([mark for _, mark in marks]), reach, curves
        unscaled = cls(*parts, np.zeros(len(source)), np.ones(len(source)))
        if scale == "none":
            return unscaled
        matrix = unscaled(values)
        low, high = matrix.min(axis=0), matrix.max(axis=0)
        spread = high - low
        if scale != "range":
            two_valued = ((matrix == low) | (matrix == high)).all(axis=0)
            spread = np.where(two_valued, spread / 2, matrix.std(axis=0))
            spread[len(plain) :] *= np.sqrt(2)
        return cls(*parts, matrix.mean(axis=0), np.where(spread > 0, spread, 1))

    def __call__(self, values: Array) -> Array:
        matrix = np.asfortranarray(values[:, self.source])
        plain, marked = matrix[:, : len(self.fill)], matrix[:, len(self.fill) :]
        np.copyto(plain, self.fill, where=np.isnan(plain))
        marked[:] = np.where(np.isnan(marked), np.inf, marked) == self.flags
        if bent := len(self.curves):
            away = plain[:, :bent] - self.fill[:bent]
            plain[:, :bent] = look_up(self.curves, 0.5 + 0.5 * away / (np.abs(away) + self.reach))
        matrix -= self.centre
        matrix /= self.spread
        return matrix


def _marks(sample: Sample, j: int) -> list[float]:
    column = np.nan_to_num(sample.values[:, j], nan=np.inf)
    levels = len(sample.features[j].levels)
    return [
        mark
        for mark in (*range(levels if levels > 2 else 0), np.inf)
        if np.sum(column == mark) >= _FEWEST_ROWS
    ]


def look_up(curves: Array, places: Array) -> Array:
    """Read each column of `places`, from 0 to 1, off its own evenly spaced curve."""
    steps = curves.shape[1] - 1
    places = places.T * steps
    left = np.minimum(places.astype(int), steps - 1)
    places -= left
    left += np.arange(len(curves))[:, None] * (steps + 1)
    low = curves.take(left)
    places *= curves.take(left + 1) - low
    places += low
    return np.asarray(places.T)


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
