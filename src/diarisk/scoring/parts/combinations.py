"""One risk from the members' risks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Combination, Risk


@dataclass(frozen=True, eq=False)
class WeightedSum(Combination, kind="weighted_sum"):
    weights: Array
    intercept: float

    def log_odds(self, members: Array, values: Array) -> Array:
        return np.asarray(members @ self.weights + self.intercept)


@dataclass(frozen=True, eq=False)
class MetaLearner(Combination, kind="meta_learner"):
    """`meta` reads the risks of the `used` members and, with `passthrough`, the predictors."""

    meta: Risk
    used: tuple[int, ...]
    passthrough: bool

    def log_odds(self, members: Array, values: Array) -> Array:
        return self.meta.log_odds(meta_inputs(members, values, self.used, self.passthrough))


def meta_inputs(members: Array, values: Array, used: tuple[int, ...], passthrough: bool) -> Array:
    risks = expit(members[:, list(used)])
    return np.hstack([risks, values]) if passthrough else risks


@dataclass(frozen=True, eq=False)
class TwoStages(Combination, kind="two_stages"):
    """The second member's risk, or the first's where that is higher and above `cutoff`."""

    cutoff: float

    def log_odds(self, members: Array, values: Array) -> Array:
        first, second = members.T
        return np.asarray(np.where(first > logit(self.cutoff), np.maximum(first, second), second))
