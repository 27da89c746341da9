"""Filling missing values from the training rows alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.errors import unknown
from diarisk.models.base import Step
from diarisk.models.crossfit import fitted
from diarisk.models.forest import forest_of
from diarisk.scoring.parts.steps import ColumnForest, ConstantFill, ForestFill


@dataclass(eq=False, repr=False)
class Fill(Step):
    """The training `mean` or `median` for a number, and the commonest level for a category."""

    statistic: str = "median"

    @property
    def words(self) -> str:
        return f"the training {self.statistic}"

    def learn(self, sample: Sample) -> None:
        if self.statistic not in ("mean", "median"):
            raise unknown("statistic", self.statistic, ["mean", "median"])
        self.part_ = _constant_fill(sample, getattr(np, self.statistic))


def _constant_fill(sample: Sample, middle: Callable[[Array], float]) -> ConstantFill:
    fill = np.zeros(len(sample.features))
    for j, column in enumerate(sample.values.T):
        if len(seen := column[~np.isnan(column)]):
            fill[j] = np.bincount(seen.astype(int)).argmax() if sample.features[j].levels else middle(seen)
    return ConstantFill(fill)


@dataclass(eq=False, repr=False)
class MissForest(Step):
    """Predicts each incomplete column from the others with a forest, round after round.

    The forests are extremely randomised trees, grown on at most `rows` rows. A column that was complete
    in training has no forest, and takes its mean.
    """

    rounds: int = 2
    trees: int = 40
    leaf: int = 5
    rows: int = 5000
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        start, forests = _constant_fill(sample, np.mean), []
        rng = np.random.default_rng(self.random_state)
        values = sample.values[rng.permutation(len(sample))[: self.rows]]
        gaps, filled = np.isnan(values), start.apply(values)
        missing = gaps.sum(axis=0)
        order = [int(j) for j in np.argsort(missing, kind="stable") if 0 < missing[j] < len(values)]
        for j in order * self.rounds if len(sample.features) > 1 else ():
            kind = ExtraTreesClassifier if sample.features[j].levels else ExtraTreesRegressor
            trees = kind(
                self.trees, min_samples_leaf=self.leaf, max_features=0.5, random_state=rng.integers(2**31)
            )
            trees.fit(np.delete(filled[~gaps[:, j]], j, axis=1), filled[~gaps[:, j], j])
            forests.append(ColumnForest(j, forest_of(trees), getattr(trees, "classes_", np.empty(0))))
            forests[-1].refill(filled, gaps)
        self.part_ = ForestFill(start, tuple(forests))


def hide_values(sample: Sample, share: float, seed: int) -> Array:
    """The values with a random share of the known measurements made missing, in columns that have gaps."""
    eligible = np.isnan(sample.values).any(axis=0) & ~sample.categorical
    hidden = (np.random.default_rng(seed).random(sample.values.shape) < share) & eligible
    return np.where(hidden, np.nan, sample.values)


def nrmse(truth: Array, masked: Array, filled: Array) -> float:
    """The root mean squared error on the hidden values, each in units of its column's deviation.

    Filling with the mean gives about 1.
    """
    hidden = np.isnan(masked) & ~np.isnan(truth)
    errors = (filled - truth) / np.where((spread := np.nanstd(truth, axis=0)) > 0, spread, 1)
    return float(np.sqrt(np.mean(errors[hidden] ** 2))) if hidden.any() else np.nan


def imputation_error(imputer: Step, sample: Sample, seed: int) -> float:
    masked = hide_values(sample, 0.1, seed)
    return nrmse(sample.values, masked, fitted(imputer, replace(sample, values=masked)).apply(masked))
