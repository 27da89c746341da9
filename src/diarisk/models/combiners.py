"""Ways to make one risk from the base learners' risks. They learn from out-of-fold log-odds only."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from diarisk.data.sample import Array, Sample
from diarisk.data.weights import row_worth
from diarisk.errors import DiariskError, listing, unknown
from diarisk.models.base import Model
from diarisk.models.crossfit import fitted_or_reused, out_of_fold
from diarisk.models.folds import Fold
from diarisk.models.ridge import ridge_logistic
from diarisk.models.summary import Table
from diarisk.scoring.parts.base import Combination
from diarisk.scoring.parts.combinations import MetaLearner, TwoStages, WeightedSum, meta_inputs
from diarisk.scoring.parts.composite import recalibrated

_ROUNDS = 50


def platt(scores: Array, sample: Sample) -> tuple[float, float]:
    """The slope and intercept that turn the scores of a sample's rows into log-odds."""
    slope, intercept = ridge_logistic(scores[:, None], sample.y, sample.weight, np.array([0.05]))
    return float(slope[0]), intercept


class Combiner(BaseEstimator):  # type: ignore[misc]
    takes_weights: ClassVar[bool] = False  # if not, it is refused for rows of unequal weight
    part_: Combination

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        """Learn `part_` from the members' log-odds, and return unflattering log-odds for the same rows."""
        raise NotImplementedError

    def combining(self, members: list[str]) -> str:
        """The model in words."""
        return f"a combination of {listing(members)} by {type(self).__name__}"

    def tables(self, members: Sample) -> list[Table]:
        """What it has to show in a report, once it has learnt from these members."""
        return []

    @property
    def holds_rows(self) -> bool:
        return False


@dataclass(eq=False, repr=False)
class Blend(Combiner):
    """A weighted sum of log-odds. The weights are not negative, and are drawn towards equal.

    Their total is drawn towards 1 more weakly, so that the blend also calibrates, even a single learner.
    """

    takes_weights = True
    shrinkage: float = 10.0

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        count = len(members.features)
        centre = members.values.mean(axis=0)
        design = np.column_stack([members.values - centre, np.ones(len(members)), -np.ones(len(members))])
        prior = np.zeros((count + 1, count + 2))
        prior[:count, :count] = np.sqrt(self.shrinkage) * (np.eye(count) - 1 / count)
        prior[count, :count] = np.sqrt(self.shrinkage / 4)
        aim = np.append(np.zeros(count), prior[count, 0])
        weight = members.weight * row_worth(members)
        beta = np.append(np.zeros(count), np.maximum(logit(members.prevalence) * np.array([1, -1]), 0))

        def loss(beta: Array) -> float:
            eta = design @ beta
            return float(
                weight @ (np.logaddexp(0, eta) - members.y * eta) + np.sum((prior @ beta - aim) ** 2) / 2
            )

        for _ in range(_ROUNDS):  # iteratively reweighted least squares, kept non-negative
            risk = expit(eta := design @ beta)
            variance = np.maximum(risk * (1 - risk), 1e-6)
            root = np.sqrt(weight * variance)
            working = root * (eta + (members.y - risk) / variance)
            step = nnls(np.vstack([design * root[:, None], prior]), np.append(working, aim))[0] - beta
            before = loss(beta)
            while loss(beta + step) > before + 1e-6:  # a rare, strong factor makes full steps overshoot
                step /= 2
            beta += step
            if np.abs(design @ step).max() < 1e-6:
                break
        self.part_: WeightedSum = WeightedSum(
            beta[:count], float(beta[-2] - beta[-1] - centre @ beta[:count])
        )
        return np.asarray(design @ beta)

    def combining(self, members: list[str]) -> str:
        if len(members) == 1:
            return f"{members[0]}, recalibrated"
        return f"a blend of the log-odds of {listing(members)}"

    def tables(self, members: Sample) -> list[Table]:
        if len(members.names) == 1:
            return []
        columns = {"learner": members.names, "weight": self.part_.weights}
        return [Table("weights", "Weights of the base learners' log-odds", columns)]


@dataclass(eq=False, repr=False)
class Stack(Combiner):
    """A meta-learner on the risks of the members in `use` (all, by default), and perhaps the predictors."""

    takes_weights = True
    meta: Model
    use: tuple[str, ...] = ()
    passthrough: bool = False

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        for name in self.use:
            if name not in members.names:
                raise unknown("base learner (model.use)", name, members.names)
        used = tuple(members.names.index(name) for name in self.use or members.names)
        inputs = replace(
            members,
            values=meta_inputs(members.values, predictors.values, used, self.passthrough),
            features=(*(members.features[j] for j in used), *(predictors.features * self.passthrough)),
        )
        scores = out_of_fold(self.meta, inputs, folds)
        slope, intercept = (1.0, 0.0) if self.meta.gives_risks else platt(scores, members)
        meta = recalibrated(fitted_or_reused(self.meta, inputs).part, slope, intercept)
        self.part_ = MetaLearner(meta, used, self.passthrough)
        return np.asarray(slope * scores + intercept)

    def combining(self, members: list[str]) -> str:
        return f"a stack of {listing(self.use or members)} under a {self.meta.words} meta-learner"

    @property
    def holds_rows(self) -> bool:
        return self.meta.holds_rows


@dataclass(eq=False, repr=False)
class Cascade(Combiner):
    """The second learner's risk, or the first's where that is higher and above `cutoff`."""

    takes_weights = True
    cutoff: float = 0.9

    def learn(self, members: Sample, predictors: Sample, folds: list[Fold]) -> Array:
        if len(members.features) != 2:
            raise DiariskError("A cascade takes two learners, stage 1 then stage 2: model.learners=[A,B].")
        self.part_ = TwoStages(self.cutoff)
        return self.part_.log_odds(members.values, predictors.values)

    def combining(self, members: list[str]) -> str:
        first, second = members
        return f"a cascade, in which {first} calls risks above {self.cutoff:g} and {second} decides the rest"

    def tables(self, members: Sample) -> list[Table]:
        cutoffs = sorted({0.5, 0.6, 0.7, 0.8, 0.9, 0.95, self.cutoff})
        called = (expit(members.values[:, [0]]) > cutoffs).sum(axis=0)
        return [
            Table(
                "cutoffs",
                "Stage-1 cut-offs, out of fold on the training rows",
                {"cutoff": cutoffs, "called_by_stage_1": called},
                [TwoStages(cutoff).log_odds(members.values, members.values) for cutoff in cutoffs],
            )
        ]
