"""Classes that are not the package's."""

from dataclasses import dataclass

import numpy as np
from sklearn.naive_bayes import GaussianNB

from diarisk.models.base import Model
from diarisk.models.combiners import Combiner
from diarisk.scoring.parts.combinations import WeightedSum


class Own(GaussianNB):
    pass


@dataclass(eq=False, repr=False)
class MeanDifference(Model):
    """A learner that keeps what it learns to itself."""

    def learn(self, sample):
        others, cases = (np.nanmean(sample.values[sample.y == label], axis=0) for label in (0, 1))
        self.middle_, self.slopes_ = (others + cases) / 2, (cases - others) / np.nanvar(sample.values, axis=0)

    def log_odds(self, values):
        return np.nan_to_num(values - self.middle_) @ self.slopes_


@dataclass(eq=False, repr=False)
class Even(Combiner):
    def learn(self, members, predictors, folds):
        self.part_ = WeightedSum(np.full(len(members.names), 1 / len(members.names)), 0.0)
        return self.part_.log_odds(members.values, predictors.values)
