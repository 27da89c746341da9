"""Logistic regression on an RBF kernel, which lets predictors interact smoothly."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Model
from diarisk.models.centres import cells
from diarisk.models.crossfit import fitted
from diarisk.models.encoding import Encoding
from diarisk.models.learners.additive import Logistic
from diarisk.models.ridge import ridge_logistic

_BLOCK = 512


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


@dataclass(eq=False, repr=False)
class Kernel(Model):
    """A Nyström RBF model whose landmarks are centres of at least five patients.

    Distance is taken over the `predictors` that matter most to a linear model, stretched along those
    that matter more. `gamma` is how far the kernel falls, in logs, between two typical patients.
    """

    landmarks: int = 150
    gamma: float = 0.5
    predictors: int = 24
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        if min(self.landmarks, self.gamma, self.predictors) <= 0:
            raise ValueError("landmarks, gamma and predictors must be above 0.")
        linear = fitted(Logistic(scale="normal"), sample)
        self.encoding_: Encoding = linear.encoding_
        matrix, source = self.encoding_(sample.values), self.encoding_.source
        variance = matrix.var(axis=0)
        effect = np.sqrt(np.bincount(source, variance * linear.coef_**2))
        kept = np.argsort(-effect, kind="stable")[: self.predictors]
        self.outputs_ = np.flatnonzero(np.isin(source, kept))
        stretch = (effect + 0.2 * effect[kept].mean() + 1e-9)[source[self.outputs_]]
        self.stretch_ = np.sqrt(stretch * self.gamma / (2 * stretch @ variance[self.outputs_] + 1e-12))
        points = matrix[:, self.outputs_] * self.stretch_
        sets = cells(points, sample.groups, self.landmarks, self.random_state)
        self.landmarks_ = np.array([points[rows].mean(axis=0) for rows in sets])
        size, axes = np.linalg.eigh(rbf(self.landmarks_, self.landmarks_))
        whiten = (axes / np.sqrt(np.maximum(size, 1e-12)))[:, size > 1e-5]
        design = rbf_sum(points, self.landmarks_, whiten)
        prior = np.full(design.shape[1], 0.2), np.zeros(design.shape[1], dtype=int)
        coef, self.intercept_ = ridge_logistic(design, sample.y, *prior, sample.patients / len(sample))
        self.weights_ = whiten @ coef

    def points(self, values: Array) -> Array:
        return np.asarray(self.encoding_(values)[:, self.outputs_] * self.stretch_)

    def log_odds(self, values: Array) -> Array:
        return rbf_sum(self.points(values), self.landmarks_, self.weights_) + self.intercept_
