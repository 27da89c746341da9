"""Naive Bayes, nearest neighbours, a neural network, and a user's own classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk, bounded_log_odds
from diarisk.scoring.parts.encoding import Encoding


@dataclass(frozen=True, eq=False)
class GaussianClasses(Risk, kind="gaussian_classes"):
    """The arrays have a row for the others and one for the cases. `log_priors` include the normalisers."""

    encoding: Encoding
    means: Array
    variances: Array
    log_priors: Array
    least_risk: float

    def log_odds(self, values: Array) -> Array:
        matrix = self.encoding(values)
        other, case = (
            self.log_priors[k] - (matrix - self.means[k]) ** 2 @ (0.5 / self.variances[k]) for k in (0, 1)
        )
        return np.asarray(np.clip(case - other, *bounded_log_odds(np.array([0.0, 1.0]), self.least_risk)))


@dataclass(frozen=True, eq=False)
class NearestRows(Risk, kind="nearest_rows"):
    """The risk is the share of cases among the `count` nearest training rows."""

    encoding: Encoding
    rows: Array
    y: Array
    count: int
    tie_margin: float
    least_risk: float

    def log_odds(self, values: Array) -> Array:
        neighbours = nearest(self.encoding(values), self.rows, self.count, self.tie_margin)
        return bounded_log_odds(self.y[neighbours].mean(axis=1), self.least_risk)


def nearest(points: Array, rows: Array, count: int, tie_margin: float) -> Array:
    """The positions of each point's nearest rows.

    Coarse data has many ties. Later rows are put up to `tie_margin` further off, so that a patient's risk
    does not depend on rounding, and through that on who else is scored in the same call.
    """
    lengths = np.einsum("ij,ij->i", rows, rows) + tie_margin * np.arange(len(rows)) / len(rows)
    step = max(1, 2**18 // len(rows))
    distances = (
        lengths - points[start : start + step] @ (2 * rows.T) for start in range(0, len(points), step)
    )
    return np.vstack([np.argpartition(block, count - 1, axis=1)[:, :count] for block in distances])


@dataclass(frozen=True, eq=False)
class HiddenLayer(Risk, kind="hidden_layer"):
    """`weights` and `biases` are those into the rectified units, then those out of them."""

    encoding: Encoding
    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    def log_odds(self, values: Array) -> Array:
        hidden = np.maximum(self.encoding(values) @ self.weights[0] + self.biases[0], 0)
        return np.asarray((hidden @ self.weights[1] + self.biases[1])[:, 0])


@dataclass(frozen=True, eq=False)
class Classifier(Risk, kind="classifier"):
    """A fitted scikit-learn classifier, which is stored as it is."""

    encoding: Encoding
    estimator: Any
    least_risk: float

    def log_odds(self, values: Array) -> Array:
        return bounded_log_odds(self.estimator.predict_proba(self.encoding(values))[:, 1], self.least_risk)
