"""Ways to make one risk from the base learners' risks. They learn from out-of-fold log-odds only."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from diarisk.data.sample import Array, Feature, Sample
from diarisk.errors import DiariskError, unknown
from diarisk.models.base import Model
from diarisk.models.crossfit import fitted_part, out_of_fold
from diarisk.models.folds import Fold
from diarisk.models.ridge import ridge_logistic


def platt(scores: Array, y: Array) -> tuple[float, float]:
    """The slope and intercept that turn scores into log-odds."""
    slope, intercept = ridge_logistic(scores[:, None], y, np.array([0.05]))
    return float(slope[0]), intercept


class Combiner(BaseEstimator):  # type: ignore[misc]
    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        """Learn from the members' log-odds, and return unflattering log-odds for the same rows."""
        raise NotImplementedError

    def log_odds(self, members: Array, values: Array) -> Array:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Blend(Combiner):
    """A weighted sum of log-odds. The weights are not negative, and are drawn towards equal.

    Their total is drawn towards 1 more weakly, so that the blend also calibrates, even a single learner.
    """

    shrinkage: float = 10.0

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        count = len(members.features)
        centre = members.values.mean(axis=0)
        design = np.column_stack([members.values - centre, np.ones(len(members)), -np.ones(len(members))])
        prior = np.zeros((count + 1, count + 2))
        prior[:count, :count] = np.sqrt(self.shrinkage) * (np.eye(count) - 1 / count)
        prior[count, :count] = np.sqrt(self.shrinkage / 4)
        aim = np.append(np.zeros(count), prior[count, 0])
        share = members.patients / len(members)
        eta = np.full(len(members), logit(members.y.mean()))
        for _ in range(25):  # iteratively reweighted least squares, kept non-negative
            risk = expit(eta)
            variance = np.maximum(risk * (1 - risk), 1e-6)
            root = np.sqrt(share * variance)
            working = root * (eta + (members.y - risk) / variance)
            beta = nnls(np.vstack([design * root[:, None], prior]), np.append(working, aim))[0]
            eta, before = design @ beta, eta
            if np.abs(eta - before).max() < 1e-6:
                break
        self.weights_ = beta[:count]
        self.intercept_ = float(beta[-2] - beta[-1] - centre @ self.weights_)
        return eta

    def log_odds(self, members: Array, values: Array) -> Array:
        return members @ self.weights_ + self.intercept_


@dataclass(eq=False, repr=False)
class Stack(Combiner):
    """A meta-learner on the risks of the members in `use` (all, by default), and perhaps the predictors."""

    meta: Model
    use: tuple[str, ...] = ()
    passthrough: bool = False

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        for name in self.use:
            if name not in members.names:
                raise unknown("base learner (model.use)", name, members.names)
        self.used_ = [members.names.index(name) for name in self.use or members.names]
        features = (
            *(Feature(members.names[j]) for j in self.used_),
            *(predictors.features * self.passthrough),
        )
        inputs = Sample(self._inputs(members.values, predictors.values), members.y, members.groups, features)
        scores = out_of_fold(self.meta, inputs, folds)
        self.meta_ = fitted_part(self.meta, inputs)
        self.slope_, self.intercept_ = (1.0, 0.0) if self.meta.gives_risks else platt(scores, members.y)
        return self.slope_ * scores + self.intercept_

    def _inputs(self, members: Array, values: Array) -> Array:
        risks = expit(members[:, self.used_])
        return np.hstack([risks, values]) if self.passthrough else risks

    def log_odds(self, members: Array, values: Array) -> Array:
        return self.slope_ * self.meta_.log_odds(self._inputs(members, values)) + self.intercept_


@dataclass(eq=False, repr=False)
class Cascade(Combiner):
    """The second learner's risk, or the first's where that is higher and above `cutoff`."""

    cutoff: float = 0.9

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        if len(members.features) != 2:
            raise DiariskError("A cascade takes two learners, stage 1 then stage 2: model.learners=[A,B].")
        return self.log_odds(members.values, predictors.values)

    def log_odds(self, members: Array, values: Array) -> Array:
        first, second = members.T
        return np.asarray(np.where(first > logit(self.cutoff), np.maximum(first, second), second))
