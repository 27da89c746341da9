"""Learning the likely values of predictors, so that a blank one can be averaged over."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from diarisk.data.cohort.predictors import has_two_values
from diarisk.data.sample import Array, Sample
from diarisk.data.weights import drawn_by_weight
from diarisk.models.centres import FEWEST_PATIENTS
from diarisk.models.encoding import case_shares, medians
from diarisk.scoring.parts.averaged import Averaged
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.copula import Copula, Margins
from diarisk.scoring.probe import normal_shares, of_mean_risk, probe

_SELDOM_MISSING = 0.05
_FEWEST_GAPS = 20
_GRID = np.linspace(-3, 3, 61)
_MOST_ROWS = 10_000  # of each outcome
_WIDE = 64  # predictors; a wider table gets no powers, and is probed at one row
_MOST_AXES = 3 * _WIDE
_DRAWS = (2, 4, 8, 16, 32, 64, 128)  # for each outcome
_TOLERANCE = 0.04  # in log-odds
_PROBED_ROWS = 8


def often_missing(values: Array) -> Array:
    """The columns with gaps enough to learn what a gap means."""
    return np.asarray(np.isnan(values).sum(axis=0) >= max(_FEWEST_GAPS, _SELDOM_MISSING * len(values)))


def averaging(model: Risk, sample: Sample) -> Risk:
    """The model, made to average over the predictors that the sample seldom lacks."""
    # In a column of one value, such as a box that is ticked or left blank, a gap is the other answer.
    if not (columns := ~often_missing(sample.values) & has_two_values(sample.values)).any():
        return model
    shuffled = drawn_by_weight(sample).rows(np.random.default_rng(0).permutation(len(sample)))
    rows = shuffled.values[: _PROBED_ROWS if len(columns) <= _WIDE else 1]
    log_odds = probe(model, rows, _quantiles(sample, sample.values))
    shares = normal_shares(_GRID)
    normals = tuple(_normals(draws)[:, : len(columns)] for draws in _DRAWS)
    variance = (log_odds - (log_odds @ shares)[..., None]) ** 2 @ shares
    return Averaged(
        model,
        columns,
        *_copulas(shuffled),
        normals=normals,
        errors=_errors(log_odds, normals),
        tolerance=_TOLERANCE,
        sway=np.sqrt(variance.mean(axis=1)),
    )


def _errors(log_odds: Array, normals: tuple[Array, ...]) -> Array:
    """How far each table, or a longer one, is from the mean over all of a predictor's values.

    Few draws do for a weak predictor. A strong one needs more, and so does a rare answer.
    """
    exact, errors = of_mean_risk(log_odds, normal_shares(_GRID)), []
    for table in normals:
        drawn = np.bincount(np.abs(table[:, [0]] - _GRID).argmin(axis=1), minlength=len(_GRID))
        errors.append(np.abs((of_mean_risk(log_odds, drawn / len(table)) - exact).mean(axis=1)))
    return np.maximum.accumulate(errors[::-1])[::-1].copy()


def _copulas(sample: Sample) -> tuple[Copula, Copula]:
    """For the others and for the cases. They share their correlations as far as either has few rows."""
    powers = 3 if len(sample.features) <= _WIDE else 1
    groups = [sample.values[sample.y == label][:_MOST_ROWS] for label in (0, 1)]
    margins = [Margins(_GRID, _quantiles(sample, values), sample.categorical) for values in groups]
    moments = [
        _moments(margin.scores(values, powers)) for margin, values in zip(margins, groups, strict=True)
    ]
    width, sizes = powers * len(sample.features), [len(values) for values in groups]
    pooled = np.average([correlation for _, _, correlation in moments], axis=0, weights=sizes)
    if sample.rarer_class >= 2 * width:
        axes = [
            _principal_axes(
                np.average([own, pooled], axis=0, weights=[size, 2 * width]), sum(sizes), sample.patients
            )
            for (_, _, own), size in zip(moments, sizes, strict=True)
        ]
    else:  # the correlations of fewer rows than columns span those rows, and would give them away
        axes = [_principal_axes(pooled, sum(sizes), sample.patients)] * 2
    others, cases = (
        Copula(margin, powers, centre, spread, *leading)
        for margin, (centre, spread, _), leading in zip(margins, moments, axes, strict=True)
    )
    return others, cases


def _principal_axes(correlation: Array, rows: int, patients: int) -> tuple[Array, Array, float]:
    """The leading axes, at most one for five patients; their variances; and the mean variance of the rest."""
    width = len(correlation)
    kept = max(1, min(width, _MOST_AXES, patients // FEWEST_PATIENTS))
    variances, axes = np.linalg.eigh(correlation)
    variances += (1 - variances) * width / (width + 2 * rows)  # towards no correlation
    return axes[:, -kept:].copy(), variances[-kept:], float(variances[:-kept].mean()) if kept < width else 1.0


def _moments(scores: Array) -> tuple[Array, Array, Array]:
    """The means, deviations and correlations of columns with gaps."""
    known = ~np.isnan(scores)
    counts = np.maximum(known.sum(axis=0), 1)
    centre = np.nansum(scores, axis=0) / counts
    centred = np.where(known, scores - centre, 0)
    deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts)
    spread = np.where(deviation > 1e-6, deviation, 1)
    centred /= spread * np.sqrt(counts)
    correlation = centred.T @ centred
    np.fill_diagonal(correlation, 1)
    return centre, spread, correlation


def _quantiles(sample: Sample, values: Array) -> Array:
    """Each column's values on the grid. A category's levels go in the order of their share of cases."""
    quantiles, shares = np.empty((values.shape[1], len(_GRID))), ndtr(_GRID)
    for j, column in enumerate(values.T):
        if not len(seen := np.sort(column[~np.isnan(column)])):
            seen = np.floor(medians(sample.values[:, [j]]))
        elif len(sample.features[j].levels) > 2:
            seen = seen[np.argsort(case_shares(sample, j)[seen.astype(int)], kind="stable")]
        quantiles[j] = seen[(shares * len(seen)).astype(int)]
    return quantiles


@cache
def _normals(draws: int) -> Array:
    """Columns of the same evenly spread normal scores, in orders that leave neighbours unrelated."""
    scores = ndtri((np.arange(draws) + 0.5) / draws)
    noise = np.random.default_rng(0).normal(size=(-(-_WIDE // (draws - 1)), draws, draws - 1))
    orthogonal = np.hstack(list(np.linalg.qr(noise - noise.mean(axis=1, keepdims=True)).Q))
    return np.asarray((scores / scores.std())[orthogonal.argsort(axis=0).argsort(axis=0)])
