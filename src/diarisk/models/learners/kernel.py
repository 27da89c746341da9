"""Logistic regression on an RBF kernel, which lets predictors interact smoothly."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Sample
from diarisk.data.weights import row_worth
from diarisk.models.base import Model
from diarisk.models.centres import cells
from diarisk.models.learners.additive import Logistic
from diarisk.models.ridge import ridge_logistic
from diarisk.scoring.parts.kernel import Landmarks, rbf_sum


@dataclass(eq=False, repr=False)
class Kernel(Model):
    """A Nyström RBF model, whose distances are stretched along the predictors that matter more.

    Parameters
    ----------
    landmarks : int
        The most landmarks. Each is the centre of five or more patients.
    gamma : float
        How far the kernel falls, in natural logs, between two typical patients.
    predictors : int
        How many to use: those that matter most to a linear model.
    random_state : int
    """

    takes_weights = True
    landmarks: int = 150
    gamma: float = 0.5
    predictors: int = 24
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        if min(self.landmarks, self.gamma, self.predictors) <= 0:
            raise ValueError("landmarks, gamma and predictors must be above 0.")
        linear = Logistic(scale="normal").line(sample)
        matrix, source = linear.encoding(sample.values), linear.encoding.source
        variance = matrix.var(axis=0)
        effect = np.sqrt(np.bincount(source, variance * linear.coef**2))
        kept = np.argsort(-effect, kind="stable")[: self.predictors]
        outputs = np.flatnonzero(np.isin(source, kept))
        emphasis = (effect + 0.2 * effect[kept].mean() + 1e-9)[source[outputs]]
        stretch = np.sqrt(emphasis * self.gamma / (2 * emphasis @ variance[outputs] + 1e-12))
        points = matrix[:, outputs] * stretch
        sets = cells(points, sample.groups, self.landmarks, self.random_state)
        landmarks = np.array([points[rows].mean(axis=0) for rows in sets])
        size, axes = np.linalg.eigh(rbf_sum(landmarks, landmarks, np.eye(len(landmarks))))
        whiten = (axes / np.sqrt(np.maximum(size, 1e-12)))[:, size > 1e-5]
        design = rbf_sum(points, landmarks, whiten)
        prior = np.full(design.shape[1], 0.2), np.zeros(design.shape[1], dtype=int)
        coef, intercept = ridge_logistic(design, sample.y, sample.weight * row_worth(sample), *prior)
        self.part_ = Landmarks(linear.encoding, outputs, stretch, landmarks, whiten @ coef, intercept)
