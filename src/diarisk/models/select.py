"""Keeping some predictors and dropping the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.data.weights import within_outcomes
from diarisk.models.base import Step
from diarisk.models.encoding import encoding_of
from diarisk.models.summary import Table
from diarisk.scoring.parts.steps import Selection


class Selector(Step):
    part_: Selection

    def prepare(self, sample: Sample) -> Sample:
        return sample.columns(self.part_.kept)

    def _ranked(self, names: list[str], order: Array) -> dict[str, Any]:
        """The first columns of its table, for the predictors at the positions in `order`."""
        return {"predictor": [names[j] for j in order], "kept": np.isin(order, self.part_.kept)}


@dataclass(eq=False, repr=False)
class ChiSquare(Selector):
    """Ranks by scikit-learn's chi-square score on values scaled to 0–1, and keeps the best `keep` (or all).

    A predictor with several columns, such as a category, is scored by their mean.
    """

    words = "their chi-square scores"
    takes_weights = True
    keep: int | None = None

    def learn(self, sample: Sample) -> None:
        from sklearn.feature_selection import chi2

        if self.keep is not None and self.keep < 1:
            raise ValueError("keep must be 1 or more.")
        encoding = encoding_of(sample, "range")
        matrix, width = encoding(sample.values), len(sample.features)
        weight = within_outcomes(sample.weight, sample.y)
        scores = np.nan_to_num(chi2((matrix - matrix.min(axis=0)) * weight[:, None], sample.y)[0])
        outputs = np.maximum(np.bincount(encoding.source, minlength=width), 1)
        self.names_, self.scores_ = sample.names, np.bincount(encoding.source, scores, width) / outputs
        self.ranking_ = np.argsort(-self.scores_, kind="stable")
        self.part_ = Selection(np.sort(self.ranking_[: self.keep]))

    def tables(self) -> list[Table]:
        columns = self._ranked(self.names_, self.ranking_) | {"chi_square": self.scores_[self.ranking_]}
        return [Table("chi_square", "Predictors by chi-square score", columns)]
