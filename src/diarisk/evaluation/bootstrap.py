"""Intervals and paired differences, from resamples. They are conditional on the fitted models."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.data.weights import effective_rows
from diarisk.estimate import Estimate
from diarisk.evaluation.metrics import TITLES, Scorer
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.resampling import Resampling
from diarisk.evaluation.significance import wilson

Metrics = dict[str, Estimate]


def percentiles(draws: Array) -> Array:
    """The 95% limits along the last axis, leaving out resamples in which a figure is not defined."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanquantile(draws, [0.025, 0.975], axis=-1)


def _mean(draws: Array, axis: int) -> Array:
    known = ~np.isnan(draws)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, draws, 0).sum(axis=axis) / known.sum(axis=axis))


@dataclass(frozen=True, eq=False)
class Draws:
    """Each metric's value, and its value in each resample."""

    values: Array
    draws: Array

    def __sub__(self, other: Draws) -> Draws:
        return Draws(self.values - other.values, self.draws - other.draws)

    def estimates(self) -> Metrics:
        rows = np.column_stack([self.values, *percentiles(self.draws)]).tolist()
        return {name: Estimate(*row) for name, row in zip(TITLES, rows, strict=True)}


class _Averaged:
    """Each metric for each repeat, then averaged."""

    def __init__(self, scored: Predictions, resampling: Resampling, exact: bool = False) -> None:
        self.scorers = [
            Scorer(one, resampling.places(one), len(resampling), exact) for one in scored.repeats()
        ]

    def __call__(self, counts: Array) -> Array:
        return _mean(np.array([scorer(counts) for scorer in self.scorers]), axis=0)


def point_values(scored: Predictions) -> dict[str, float]:
    resampling = Resampling.of(scored)
    values = _Averaged(scored, resampling, exact=True)(np.ones((len(resampling), 1)))
    return dict(zip(TITLES, values[:, 0].tolist(), strict=True))


def bootstrap(models: Mapping[str, Sequence[Predictions]], resamples: int, seed: int) -> dict[str, Draws]:
    """Resample the same patients for every model, so that their draws can be subtracted.

    A model with several candidates is the winner of a sweep. Each resample then picks the candidate with
    the least log loss on the drawn patients and scores it on those left out, and the value is the mean
    over resamples (BBC-CV: Tsamardinos et al. 2018). To stay paired, its rivals are scored there too.
    """
    resampling = Resampling.of(*(candidates[0] for candidates in models.values()))
    scorers = {
        name: [_Averaged(one, resampling) for one in candidates] for name, candidates in models.items()
    }
    selecting = any(len(candidates) > 1 for candidates in models.values())
    blocks: dict[str, list[Array]] = {name: [] for name in models}
    for counts in resampling.counts(resamples, seed):
        for name, candidates in scorers.items():
            blocks[name].append(
                _out_of_bag(candidates, counts, resampling) if selecting else candidates[0](counts)
            )
    draws = {name: np.hstack(parts) for name, parts in blocks.items()}
    return {
        name: Draws(
            _mean(draws[name], 1) if selecting else np.array([*point_values(first).values()]), draws[name]
        )
        for name, (first, *_) in models.items()
    }


def _out_of_bag(candidates: list[_Averaged], counts: Array, resampling: Resampling) -> Array:
    losses = [
        np.sum([scorer.log_loss(counts) for scorer in candidate.scorers], axis=0) for candidate in candidates
    ]
    winners = np.argmin(losses, axis=0)
    draws = np.empty((len(TITLES), counts.shape[1]))
    for winner in np.unique(winners):
        draws[:, winners == winner] = candidates[winner](resampling.out_of_bag(counts[:, winners == winner]))
    return draws


def with_binomial_limits(metrics: Metrics, scored: Predictions) -> Metrics:
    """A share of 0 or 1 is the same in every resample, so it takes Wilson's interval instead."""
    case, flagged, repeats = scored.y == 1, scored.flagged, len(np.unique(scored.repeat))
    among = {
        "sensitivity": case,
        "specificity": ~case,
        "ppv": flagged,
        "npv": ~flagged,
        "accuracy": scored.known,
    }
    totals = {
        name: effective_rows(scored.weight[rows]) / repeats
        for name, rows in among.items()
        if min(metrics[name].value, 1 - metrics[name].value) < 1e-12
    }
    return metrics | {
        name: wilson(round(metrics[name].value) * total, total) for name, total in totals.items()
    }


def estimate(candidates: Sequence[Predictions], resamples: int = 1000, seed: int = 0) -> Metrics:
    """Every metric of one model, with its interval."""
    return with_binomial_limits(bootstrap({"": candidates}, resamples, seed)[""].estimates(), candidates[0])
