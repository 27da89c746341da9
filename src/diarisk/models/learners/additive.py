"""Learners whose log-odds are a sum of one term for each predictor."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from diarisk.data.sample import Array, Sample
from diarisk.data.weights import row_worth
from diarisk.models.base import Model
from diarisk.models.encoding import encoding_of
from diarisk.models.ridge import ridge_logistic
from diarisk.scoring.parts.additive import Curved, Linear, along_curve
from diarisk.scoring.parts.encoding import look_up

_REACH = 3.0  # standard deviations; beyond them a spline goes on straight


@dataclass(eq=False, repr=False)
class Logistic(Model):
    """Ridge logistic regression.

    Parameters
    ----------
    penalty : float, optional
        scikit-learn's 1/C. By default the data decide it.
    scale : {"standard", "range", "normal", "none"}
        How predictors are scaled before they are penalised.
    """

    takes_weights = True
    penalty: float | None = None
    scale: str = "standard"

    def learn(self, sample: Sample) -> None:
        self.part_ = self.line(sample)

    def line(self, sample: Sample) -> Linear:
        encoding = encoding_of(sample, self.scale)
        matrix = encoding(sample.values)
        width = matrix.shape[1]
        if self.penalty is None:
            prior = np.full(width, width / 4), np.zeros(width, dtype=int)
            return Linear(
                encoding, *ridge_logistic(matrix, sample.y, sample.weight * row_worth(sample), *prior)
            )
        if self.penalty <= 0:
            raise ValueError("penalty must be above 0.")
        return Linear(
            encoding, *ridge_logistic(matrix, sample.y, sample.weight, np.full(width, self.penalty))
        )


@dataclass(eq=False, repr=False)
class Spline(Model):
    """An additive model of natural cubic splines. The data decide how much each predictor counts and bends.

    Parameters
    ----------
    knots : int
        How many each spline has, near evenly spaced normal scores.
    stiffness : float
        Where the penalty on bending starts.
    curved : int
        How many measurements get a spline: those that bend most.
    """

    takes_weights = True
    knots: int = 7
    stiffness: float = 30.0
    curved: int = 30

    def learn(self, sample: Sample) -> None:
        if self.knots < 3 or self.stiffness <= 0:
            raise ValueError("it needs 3 or more knots, and a stiffness above 0.")
        encoding = encoding_of(sample, "normal")
        matrix = encoding(sample.values)
        width = matrix.shape[1]
        curved = self._most_curved(
            matrix, sample.weight * (sample.y - sample.prevalence), np.arange(len(encoding.curves))
        )
        basis = _bends(self.knots)
        places = along_curve(matrix[:, curved], _REACH).T
        bends = [bend for place in places for bend in look_up(basis.T, np.tile(place, (len(basis.T), 1)).T).T]
        penalty = np.append(
            np.full(width, width / 4 + len(sample.features) ** 2 / 50), np.full(len(bends), self.stiffness)
        )
        families = np.append(encoding.source, len(sample.features) + np.repeat(curved, basis.shape[1]))
        design = np.vstack([matrix.T, *bends], dtype=np.float32).T
        coef, intercept = ridge_logistic(
            design, sample.y, sample.weight * row_worth(sample), penalty, families
        )
        curves = coef[width:].reshape(-1, basis.shape[1]) @ basis.T
        self.part_ = Curved(encoding, coef[:width], intercept, curved, curves, _REACH)

    def _most_curved(self, matrix: Array, residuals: Array, measured: Array) -> Array:
        straight, bent = matrix[:, measured], matrix[:, measured] ** 2
        signal = (residuals @ straight) ** 2 + (residuals @ bent) ** 2 / (bent.var(axis=0) + 1e-9)
        strongest_first: Array = np.argsort(-signal, kind="stable")
        curved: Array = measured[strongest_first[: self.curved]]
        return np.sort(curved)


def _bends(knots: int) -> Array:
    """Splines on a grid, scaled so that a ridge penalty on them is a penalty on curvature."""
    at, grid = np.linspace(-_REACH, _REACH, knots), np.linspace(-_REACH, _REACH, 61)
    heights = np.linalg.pinv(np.diff(np.eye(knots), 2, axis=0)) * (at[1] - at[0]) ** 1.5
    return CubicSpline(at, heights, bc_type="natural")(grid)
