"""scikit-learn's tree learners, at its defaults."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Model, to_log_odds
from diarisk.models.encoding import Encoding
from diarisk.models.forest import Forest


class Trees(Model):
    """Trees see one column for each predictor, which is what TreeSHAP needs."""

    forest_: Forest

    def _matrix(self, sample: Sample) -> Array:
        self.encoding_ = Encoding.of(sample, "none", flags=False)
        return self.encoding_(sample.values)

    def log_odds(self, values: Array) -> Array:
        return to_log_odds(self.forest_.mean(self.encoding_(values))[:, 1])


@dataclass(eq=False, repr=False)
class DecisionTree(Trees):
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.tree import DecisionTreeClassifier

        self.forest_ = Forest.of(
            [DecisionTreeClassifier(**self.get_params()).fit(self._matrix(sample), sample.y)]
        )


@dataclass(eq=False, repr=False)
class RandomForest(Trees):
    n_estimators: int = 100
    max_depth: int | None = None
    min_samples_leaf: int = 1
    max_features: str | float = "sqrt"
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self.forest_ = Forest.of(
            RandomForestClassifier(**self.get_params()).fit(self._matrix(sample), sample.y)
        )


@dataclass(eq=False, repr=False)
class GradientBoosting(Trees):
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int = 3
    min_samples_leaf: int = 1
    subsample: float = 1.0
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.ensemble import GradientBoostingClassifier

        booster = GradientBoostingClassifier(**self.get_params()).fit(self._matrix(sample), sample.y)
        self.forest_ = Forest.of(booster.estimators_[:, 0])
        self.intercept_ = float(logit(sample.y.mean()))

    def log_odds(self, values: Array) -> Array:
        total = self.forest_.mean(self.encoding_(values))[:, 0] * self.n_estimators
        return np.asarray(self.intercept_ + self.learning_rate * total)
