"""Arithmetic on the weights of rows, whether they come from a survey, from censoring or from a prevalence."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diarisk.data.sample import Array, Sample


class Weights(NamedTuple):
    """`outcome` weighs each row's outcome, and is 0 if that is not known. `baseline` weighs who it was."""

    outcome: Array
    baseline: Array


def at_prevalence(weight: Array, y: Array, prevalence: float | None) -> Array:
    """The weights, with those of each outcome scaled so that the cases have this share."""
    if prevalence is None or not 0 < (share := np.average(y, weights=weight)) < 1:
        return weight
    return np.asarray(weight * np.where(y == 1, prevalence / share, (1 - prevalence) / (1 - share)))


def relative(weight: Array) -> Array:
    """The weights with a mean of 1. Single precision takes away the last trace of their scale."""
    return np.asarray((weight / weight.mean()).astype(np.float32), dtype=float)


def within_outcomes(weight: Array, y: Array) -> Array:
    """The weights with a mean of 1 among the cases, and among the others."""
    evened = np.empty(len(y))
    for label in np.unique(y):
        evened[y == label] = relative(weight[y == label])
    return evened


def effective_rows(weight: Array) -> float:
    """How many rows of equal weight would give a mean as precisely (Kish)."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def row_worth(sample: Sample) -> float:
    """What a unit of weight counts for against a penalty. Repeated visits and uneven weights both lower it.

    It is the information of the weighted likelihood over the variance of its score, at the mean risk.
    """
    share = sample.patients / len(sample)
    if not sample.is_weighted:
        return float(share / sample.weight[0])
    squares = (sample.y - sample.prevalence) ** 2
    return float(share * (sample.weight @ squares) / (sample.weight**2 @ squares))


def drawn_rows(weight: Array, y: Array | None = None) -> Array:
    """As many rows again, of each outcome if it is given: each is there as often as its weight says."""
    y, drawn = np.zeros(len(weight)) if y is None else y, []
    for label in np.unique(y):
        rows = np.random.default_rng(0).permutation(np.flatnonzero((y == label) & (weight > 0)))
        ends = np.cumsum(relative(weight[rows]))
        drawn.append(rows[np.searchsorted(ends[:-1], np.arange(len(rows)) + 0.5)])
    return np.sort(np.concatenate(drawn))


def drawn_by_weight(sample: Sample) -> Sample:
    """Rows of equal weight that stand for the same cases, and the same others."""
    if not sample.is_weighted:
        return sample
    return replace(sample.rows(drawn_rows(sample.weight, sample.y)), weight=np.ones(len(sample)))


def quantiles(values: Array, shares: Array, weight: Array) -> Array:
    if (weight == weight[0]).all():
        return np.asarray(np.quantile(values, shares))
    return np.asarray(np.quantile(values, shares, weights=weight, method="inverted_cdf"))
