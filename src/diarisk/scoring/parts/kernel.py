"""Log-odds that are a weighted sum of nearness to some points."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.encoding import Encoding

_BLOCK = 512  # rows; their nearness to the landmarks stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Landmarks(Risk, kind="landmarks"):
    """Distance is taken over the encoding's `outputs`, each multiplied by its `stretch`."""

    encoding: Encoding
    outputs: Array
    stretch: Array
    landmarks: Array
    weights: Array
    intercept: float

    def points(self, values: Array) -> Array:
        return np.asarray(self.encoding(values)[:, self.outputs] * self.stretch)

    def log_odds(self, values: Array) -> Array:
        return rbf_sum(self.points(values), self.landmarks, self.weights) + self.intercept


class SupportVectors(Landmarks, kind="support_vectors"):
    """The landmarks are training rows, of which there may be thousands, and the sum is a margin."""


def rbf_sum(points: Array, landmarks: Array, weights: Array) -> Array:
    """The product of `weights` with exp(−squared distance) from each point to each landmark."""
    # −|p − l|² = 2 p·l − |p|² − |l|², which is one matrix product if each side carries its squared length.
    left = np.vstack([points.T, _squared_lengths(points), np.ones(len(points))]).T
    right = np.vstack([2 * landmarks.T, -np.ones(len(landmarks)), -_squared_lengths(landmarks)])
    sums = np.empty((len(points), *weights.shape[1:]))
    for start in range(0, len(points), _BLOCK):
        near = left[start : start + _BLOCK] @ right
        sums[start : start + _BLOCK] = np.exp(near, out=near) @ weights
    return sums


def _squared_lengths(points: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", points, points))
