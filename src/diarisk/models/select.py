"""Keeping some predictors and dropping the rest."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Step
from diarisk.models.encoding import Encoding


class Selector(Step):
    """After fitting, `kept_` holds the positions of the chosen predictors among `names_`."""

    kept_: Array
    names_: list[str]

    def apply(self, values: Array) -> Array:
        return values[:, self.kept_]

    def prepare(self, sample: Sample) -> Sample:
        return sample.columns(self.kept_)


@dataclass(eq=False, repr=False)
class ChiSquare(Selector):
    """Ranks by scikit-learn's chi-square score on values scaled to 0–1, and keeps the best `keep` (or all).

    A predictor with several columns, such as a category, is scored by their mean.
    """

    keep: int | None = None

    def learn(self, sample: Sample) -> None:
        from sklearn.feature_selection import chi2

        if self.keep is not None and self.keep < 1:
            raise ValueError("keep must be 1 or more.")
        encoding = Encoding.of(sample, "range")
        matrix, width = encoding(sample.values), len(sample.features)
        scores = np.nan_to_num(chi2(matrix - matrix.min(axis=0), sample.y)[0])
        outputs = np.maximum(np.bincount(encoding.source, minlength=width), 1)
        self.names_, self.scores_ = sample.names, np.bincount(encoding.source, scores, width) / outputs
        self.kept_ = np.sort(np.argsort(-self.scores_, kind="stable")[: self.keep])
