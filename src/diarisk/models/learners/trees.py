"""scikit-learn's tree learners, at its defaults."""

from dataclasses import dataclass

from scipy.special import logit

from diarisk.data.sample import Sample
from diarisk.models.base import LEAST_RISK, Model
from diarisk.models.encoding import encoding_of
from diarisk.models.forest import forest_of
from diarisk.scoring.parts.encoding import Encoding
from diarisk.scoring.parts.trees import BoostedTrees, VotingTrees


def _unscaled(sample: Sample) -> Encoding:
    """Trees see one column for each predictor, which is what TreeSHAP needs."""
    return encoding_of(sample, "none", flags=False)


@dataclass(eq=False, repr=False)
class DecisionTree(Model):
    """It takes no weights: in a pure leaf, a row of little weight would have as much say as any."""

    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.tree import DecisionTreeClassifier

        encoding = _unscaled(sample)
        tree = DecisionTreeClassifier(**self.get_params()).fit(encoding(sample.values), sample.y)
        self.part_ = VotingTrees(encoding, forest_of([tree]), LEAST_RISK)


@dataclass(eq=False, repr=False)
class RandomForest(Model):
    takes_weights = True
    n_estimators: int = 100
    max_depth: int | None = None
    min_samples_leaf: int = 1
    max_features: str | float = "sqrt"
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.ensemble import RandomForestClassifier

        encoding = _unscaled(sample)
        trees = RandomForestClassifier(**self.get_params()).fit(
            encoding(sample.values), sample.y, sample.uneven_weight
        )
        self.part_ = VotingTrees(encoding, forest_of(trees), LEAST_RISK)


@dataclass(eq=False, repr=False)
class GradientBoosting(Model):
    takes_weights = True
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int = 3
    min_samples_leaf: int = 1
    subsample: float = 1.0
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.ensemble import GradientBoostingClassifier

        encoding = _unscaled(sample)
        booster = GradientBoostingClassifier(**self.get_params()).fit(
            encoding(sample.values), sample.y, sample.uneven_weight
        )
        forest, intercept = forest_of(booster.estimators_[:, 0]), float(logit(sample.prevalence))
        self.part_ = BoostedTrees(encoding, forest, self.learning_rate, intercept)
