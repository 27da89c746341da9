"""Predictors as a matrix with no gaps. Each output comes from one predictor, which keeps SHAP exact."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Part


@dataclass(frozen=True, eq=False)
class Encoding(Part, kind="encoding"):
    """First the numbers and two-level categories, with `fill` in gaps; then a flag for each level or gap.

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
