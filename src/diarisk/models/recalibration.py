"""A new intercept, or intercept and slope, for a frozen model's log-odds, and a threshold to go with it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtri, expit

from diarisk.data.sample import Array, Sample
from diarisk.data.weights import at_prevalence, row_worth
from diarisk.errors import DiariskError
from diarisk.models.censoring import without_leavers
from diarisk.models.folds import stratified_folds
from diarisk.models.thresholds import Rule

METHODS = ("auto", "none", "intercept", "slope")
_LEVEL = 0.05
_FOLDS = 10


@dataclass(frozen=True)
class Recalibration:
    """`method` is the one that was used: none, intercept or slope."""

    method: str
    intercept: float
    slope: float
    threshold: float

    def risks(self, log_odds: Array) -> Array:
        return np.asarray(expit(self.slope * log_odds + self.intercept))


@dataclass(frozen=True)
class Recalibrator:
    """`prevalence` is the population's share of cases, if the sample's is not."""

    method: str
    rule: Rule
    prevalence: float | None = None

    def fit(self, sample: Sample, log_odds: Array) -> Recalibration:
        log_odds, sample = log_odds[sample.known], without_leavers(sample)
        sample = replace(sample, weight=at_prevalence(sample.weight, sample.y, self.prevalence))
        weight = sample.weight * row_worth(sample)
        lines = {name: _likeliest(log_odds, sample.y, weight, free) for free, name in enumerate(METHODS[1:])}
        method = (
            _simplest({name: deviance for name, (*_, deviance) in lines.items()})
            if self.method == "auto"
            else self.method
        )
        intercept, slope, _ = lines[method]
        if slope <= 0:
            raise DiariskError(
                "Higher risks do not go with more diabetes in these rows, so no recalibration can help. "
                "Check the outcome's coding and the units, or train a new model."
            )
        threshold = self.rule.choose(expit(slope * log_odds + intercept), sample.y, sample.weight)
        return Recalibration(method, intercept, slope, threshold)

    def cross_validated(self, sample: Sample, log_odds: Array) -> tuple[Array, Array]:
        """Each row's risk and threshold from the other folds, which also choose the method."""
        risk, threshold = np.empty(len(sample)), np.empty(len(sample))
        for fold in stratified_folds(sample, _FOLDS, 0):
            fitted = self.fit(sample.rows(fold.train), log_odds[fold.train])
            risk[fold.test], threshold[fold.test] = fitted.risks(log_odds[fold.test]), fitted.threshold
        return risk, threshold


def _likeliest(log_odds: Array, y: Array, weight: Array, free: int) -> tuple[float, float, float]:
    """The intercept, the slope and the deviance, with the first `free` of the two let go from 0 and 1."""
    design, share = np.column_stack([np.ones(len(y)), log_odds])[:, :free], weight / weight.sum()

    def loss(change: Array) -> tuple[float, Array]:
        eta = log_odds + design @ change
        return float(share @ (np.logaddexp(0, eta) - y * eta)), (share * (expit(eta) - y)) @ design

    change = minimize(loss, np.zeros(free), jac=True, tol=1e-10).x if free else np.empty(0)
    intercept, steeper = np.pad(change, (0, 2 - free)).tolist()
    return intercept, 1 + steeper, 2 * float(weight.sum()) * loss(change)[0]


def _simplest(deviance: dict[str, float]) -> str:
    """A closed test: the least change that fits as well as the most does."""
    for method, freedom in (("none", 2), ("intercept", 1)):
        if deviance[method] - deviance["slope"] < chdtri(freedom, _LEVEL):
            return method
    return "slope"
