"""Weights that let those whose outcome is known stand for those like them who left before the horizon.

The chance of staying is a Cox model whose hazard ratios may change from one period to the next, since
people drop out early for other reasons than those for which a study closes.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diarisk.data.sample import Array, FollowUp, Sample
from diarisk.data.weights import Weights, relative
from diarisk.errors import DiariskError
from diarisk.models.base import Model
from diarisk.models.crossfit import fitted_or_reused, out_of_fold
from diarisk.models.folds import stratified_folds
from diarisk.models.learners.additive import Spline
from diarisk.parallel import one_thread
from diarisk.scoring.parts.base import Risk

WEIGHT_LIMIT = 10  # times the Kaplan-Meier weight at the horizon
_LEAVERS_PER_PERIOD = 200
_MOST_PERIODS = 4
_FEWEST_TO_MODEL = 20
_FOLDS = 5


def without_leavers(sample: Sample) -> Sample:
    """The rows whose outcome is known, weighted by a model of leaving that is fitted on this sample."""
    if not (follow_up := sample.follow_up):
        return sample
    edges = _periods(follow_up)
    with one_thread():
        log_odds = fitted_or_reused(Leaving(edges), sample).log_odds(sample.values)
    weights = inverse_probabilities(follow_up, sample.weight, edges, log_odds)
    return replace(sample, weight=weights.outcome, follow_up=None).rows(weights.outcome > 0)


def cross_fitted_weights(sample: Sample) -> Weights:
    """For judging: each row's hazard ratios come from folds that did not see it."""
    if not (follow_up := sample.follow_up):
        return Weights(sample.weight, sample.weight)
    edges, by_leaving = _periods(follow_up), replace(sample, y=follow_up.left.astype(int), follow_up=None)
    if by_leaving.rarer_class < _FEWEST_TO_MODEL:
        return kaplan_meier_weights(follow_up, sample.weight)
    log_odds = out_of_fold(Leaving(edges), sample, stratified_folds(by_leaving, _FOLDS, 0))
    return inverse_probabilities(follow_up, sample.weight, edges, log_odds)


def kaplan_meier_weights(follow_up: FollowUp, weight: Array) -> Weights:
    return inverse_probabilities(follow_up, weight, (-np.inf, np.inf), np.zeros((len(weight), 1)))


def _periods(follow_up: FollowUp) -> tuple[float, ...]:
    """The edges of periods in which equally many left. A period includes its end."""
    years = follow_up.years[follow_up.left]
    count = min(len(years) // _LEAVERS_PER_PERIOD, _MOST_PERIODS)
    inner = np.unique([np.quantile(years, k / count, method="lower") for k in range(1, count)])
    return -np.inf, *(float(edge) for edge in inner if edge < years.max()), np.inf


@dataclass(eq=False, repr=False)
class Leaving(Model):
    """`log_odds` has a column for each period: those of leaving in it, for someone there at its start."""

    takes_weights = True
    edges: tuple[float, ...]

    def learn(self, sample: Sample) -> None:
        assert sample.follow_up
        years, left = sample.follow_up.years, sample.follow_up.left
        self.periods_: list[Risk | None] = []
        for start, end in pairwise(self.edges):
            leaves = left & (years > start) & (years <= end)
            # Whoever fell ill or died within the period counts for the part in which they could have left.
            exposure = np.where(
                leaves, 1, np.searchsorted(np.sort(years[leaves]), years) / max(int(leaves.sum()), 1)
            )
            period = replace(sample, y=leaves.astype(int), weight=sample.weight * exposure, follow_up=None)
            period = period.rows(exposure > 0)
            if period.rarer_class < _FEWEST_TO_MODEL / 2:
                self.periods_.append(None)
            else:
                spline = Spline(knots=5)
                spline.learn(replace(period, weight=relative(period.weight)))
                self.periods_.append(spline.part)

    def log_odds(self, values: Array) -> Array:
        return np.column_stack(
            [one.log_odds(values) if one else np.zeros(len(values)) for one in self.periods_]
        )


def inverse_probabilities(
    follow_up: FollowUp, weight: Array, edges: tuple[float, ...], log_odds: Array
) -> Weights:
    """`weight` over each row's chance of not having left before its ending.

    No weight is multiplied by more than `WEIGHT_LIMIT` times what it would be without predictors. Those who
    are less likely to stay are scaled down whatever became of them, so that their risks are not biased.
    """
    years, left = follow_up.years, follow_up.left
    times = np.unique(years[left])
    # On one day, events come before leaving.
    exposed_to = np.where(left, np.searchsorted(times, years, "right"), np.searchsorted(times, years))

    def at_risk(amount: Array) -> Array:
        return np.cumsum(np.bincount(exposed_to, amount, len(times) + 1)[::-1])[::-1][1:]

    if not (~left & (exposed_to == len(times))).any():
        raise DiariskError(
            f"None of {len(years):,} rows was followed for {follow_up.horizon:g} years. Lower data.horizon."
        )
    present = at_risk(weight)
    hazard = -np.log1p(-np.bincount(exposed_to[left] - 1, weight[left], len(times)) / present)
    by_ending, by_horizon = np.zeros(len(years)), np.zeros(len(years))
    for (start, end), ratio in zip(pairwise(edges), np.logaddexp(0, log_odds).T, strict=True):
        baseline = np.where((times > start) & (times <= end), hazard * present / at_risk(weight * ratio), 0)
        cumulative = np.append(0, np.cumsum(baseline))
        by_ending += ratio * cumulative[exposed_to]
        by_horizon += ratio * cumulative[-1]
    excess = np.maximum(by_horizon - hazard.sum() - np.log(WEIGHT_LIMIT), 0)
    return Weights(weight * ~left * np.exp(by_ending - excess), weight * np.exp(-excess))
