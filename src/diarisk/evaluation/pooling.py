"""Figures pooled over sites by a random-effects meta-analysis, with the range to expect at a new one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import fminbound
from scipy.special import expit, logit, stdtrit

from diarisk.data.sample import Array
from diarisk.data.weights import effective_rows
from diarisk.estimate import Estimate
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels, Subgroup

_FEWEST_SITES = 3


@dataclass(frozen=True)
class Pooled:
    """`tau2` is the variance between sites, on the scale that they were pooled on."""

    sites: int
    mean: Estimate
    new_site: tuple[float, float]
    tau2: float


def random_effects(effects: Array, variances: Array, back: Callable[[Array], Array]) -> Pooled:
    """REML, with Knapp and Hartung's interval. `back` leaves the scale of the effects."""

    def spread(tau2: float) -> tuple[Array, float, float]:
        weight = 1 / (variances + tau2)
        mean = float(np.average(effects, weights=weight))
        return weight, mean, float(weight @ (effects - mean) ** 2)

    def deviance(tau2: float) -> float:
        weight, _, squares = spread(tau2)
        return float(squares - np.log(weight).sum() + np.log(weight.sum()))

    most = 10 * float(effects.var()) + 1e-6
    tau2 = float(fminbound(deviance, 0.0, most, xtol=1e-10))
    (weight, mean, squares), freedom = spread(tau2), len(effects) - 1
    variance, t = squares / freedom / weight.sum(), stdtrit(freedom, 0.975)
    sides = np.array([0, -t, t])
    low, high = back(mean + sides[1:] * np.sqrt(variance + tau2)).tolist()
    return Pooled(len(effects), Estimate(*back(mean + sides * np.sqrt(variance)).tolist()), (low, high), tau2)


def pooled_over(scored: Predictions, sites: Labels, subgroups: Sequence[Subgroup]) -> dict[str, Pooled]:
    """Every site counts in observed over expected. Only the `subgroups` with metrics count in the others."""
    first = scored.repeats()[0]
    codes = sites.codes[first.row]
    named = [first.where(codes == code) for code in np.unique(codes) if code < len(sites.names) - 1]
    judged = [group.metrics for group in subgroups if group.metrics and group.level != sites.names[-1]]
    scales: dict[str, tuple[list[tuple[float, float]], Callable[[Array], Array]]] = {
        "auroc": ([_from_interval(logit(one["auroc"])) for one in judged], expit),
        "observed_over_expected": ([_log_ratio(site) for site in named if site.known.any()], np.exp),
        "calibration_slope": (
            [_from_interval(np.array(one["calibration_slope"])) for one in judged],
            np.asarray,
        ),
    }
    pooled = {}
    for name, (pairs, back) in scales.items():
        if (
            len(usable := [pair for pair in pairs if np.isfinite(pair).all() and pair[1] > 0])
            >= _FEWEST_SITES
        ):
            effects, variances = np.array(usable).T
            pooled[name] = random_effects(effects, variances, back)
    return pooled


def _from_interval(ends: Array) -> tuple[float, float]:
    value, low, high = ends.tolist()
    return value, ((high - low) / (2 * 1.96)) ** 2


def _log_ratio(site: Predictions) -> tuple[float, float]:
    """With its variance. A site with no case is given half of one."""
    cases = np.bincount(site.group, site.weight * site.y)
    observed, worth = (
        (cases.sum(), effective_rows(cases)) if cases.any() else (site.weight[site.known].mean() / 2, 0.5)
    )
    return float(np.log(observed / (site.baseline_weight @ site.risk))), (1 - site.prevalence) / worth
