"""Cumulative incidence over the follow-up, in each quarter of predicted risk."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diarisk.data.sample import Array, FollowUp
from diarisk.data.weights import effective_rows, quantiles
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import percentiles
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.resampling import Resampling
from diarisk.evaluation.significance import wilson

_STEPS, _MARKS = 60, 5  # equal parts of the horizon, for the curve and for the numbers at risk
_RESAMPLES = 300


@dataclass(frozen=True)
class RiskGroup:
    """`name` gives its range of risk. `incidence` and `at_risk` start at baseline and end at the horizon."""

    name: str
    cases: int
    predicted: float
    observed: Estimate
    incidence: list[float]
    at_risk: list[int]


def risk_groups(scored: Predictions, follow_up: FollowUp, seed: int) -> list[RiskGroup]:
    """From the first repeat. Tied risks may leave fewer than four."""
    scored = scored.repeats()[0]
    cuts = np.unique(quantiles(scored.risk, np.arange(1, 4) / 4, scored.baseline_weight))
    shown = [f"{np.format_float_positional(100 * cut, 2, fractional=False, trim='-')}%" for cut in cuts]
    names = [
        f"under {shown[0]}",
        *(f"{low} to {high}" for low, high in pairwise(shown)),
        f"{shown[-1]} and over",
    ]
    quarter = np.searchsorted(cuts, scored.risk, "right")
    return [_group(names[k], scored.where(quarter == k), follow_up, seed) for k in np.unique(quarter)]


def _group(name: str, scored: Predictions, follow_up: FollowUp, seed: int) -> RiskGroup:
    years, cases, people = follow_up.years[scored.row], scored.weight * scored.y, scored.baseline_weight
    by_step = np.bincount(
        np.searchsorted(np.linspace(0, follow_up.horizon, _STEPS + 1), years), cases, _STEPS + 1
    )
    # Weights that are estimated need not add up, so a group of nearly all cases could pass 100%.
    incidence = np.minimum(np.cumsum(by_step) / people.sum(), 1)
    return RiskGroup(
        name=name,
        cases=int(scored.y.sum()),
        predicted=float(np.average(scored.risk, weights=people)),
        observed=Estimate(float(incidence[-1]), *_limits(scored, cases, seed).tolist()),
        incidence=incidence.tolist(),
        at_risk=[int(np.sum(years >= mark)) for mark in np.linspace(0, follow_up.horizon, _MARKS + 1)],
    )


def _limits(scored: Predictions, cases: Array, seed: int) -> Array:
    if not cases.any():
        return np.array(wilson(0, effective_rows(scored.weight))[1:])
    resampling = Resampling.of(scored)
    sums = np.array([np.bincount(resampling.places(scored), one) for one in (cases, scored.baseline_weight)])
    drawn_cases, drawn = np.hstack([sums @ counts for counts in resampling.counts(_RESAMPLES, seed)])
    return np.minimum(percentiles(drawn_cases[drawn > 0] / drawn[drawn > 0]), 1)
