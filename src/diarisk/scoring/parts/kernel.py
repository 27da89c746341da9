"""Log-odds that are a weighted sum of nearness to some points."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.encoding import Encoding

_BLOCK = 512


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


def rbf(points: Array, landmarks: Array) -> Array:
    """exp(−squared distance) between each point and each landmark."""
    near = points @ (2 * landmarks.T)
    near -= np.einsum("ij,ij->i", points, points)[:, None]
    near -= np.einsum("ij,ij->i", landmarks, landmarks)
    return np.asarray(np.exp(near, out=near))


def rbf_sum(points: Array, landmarks: Array, weights: Array) -> Array:
    """`rbf(points, landmarks) @ weights`, in blocks that stay in the processor's cache."""
    blocks = range(0, len(points) or 1, _BLOCK)
    return np.concatenate([rbf(points[start : start + _BLOCK], landmarks) @ weights for start in blocks])
