"""Log-odds that are a sum of one term for each predictor."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.encoding import Encoding, look_up


@dataclass(frozen=True, eq=False)
class Linear(Risk, kind="linear"):
    encoding: Encoding
    coef: Array
    intercept: float

    def log_odds(self, values: Array) -> Array:
        return np.asarray(self.terms(self.encoding(values)).sum(axis=1) + self.intercept)

    def terms(self, matrix: Array) -> Array:
        """What each output of the encoding adds to the log-odds."""
        return np.asarray(matrix * self.coef)


@dataclass(frozen=True, eq=False)
class Curved(Linear, kind="curved"):
    """The outputs in `curved` also add their row of `curves`, which runs from −`reach` to `reach`."""

    curved: Array
    curves: Array
    reach: float

    def terms(self, matrix: Array) -> Array:
        terms = super().terms(matrix)
        terms[:, self.curved] += look_up(self.curves, along_curve(matrix[:, self.curved], self.reach))
        return terms


def along_curve(scores: Array, reach: float) -> Array:
    return np.clip(0.5 + scores / (2 * reach), 0, 1)
