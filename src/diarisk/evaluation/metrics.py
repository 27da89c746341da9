"""Every metric, for any number of resamples at once.

A resample is a count for each unit. All that a metric needs is a weighted sum over rows, so one
matrix product serves every resample, and the point value is the resample in which each count is 1.
"""

import numpy as np
from scipy.sparse import csc_array
from scipy.special import expit, logit

from diarisk.data.sample import Array
from diarisk.evaluation.predictions import Predictions
from diarisk.scoring.flag import is_flagged

TITLES = {
    "auroc": "AUROC",
    "average_precision": "Average precision",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_in_the_large": "Calibration in the large",
    "observed_over_expected": "Observed / expected",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "f1": "F1",
    "net_benefit": "Net benefit",
    "net_benefit_treat_all": "Net benefit of treating all",
}
_NODES = 128


def tally(bins: Array, unit: Array, amount: Array, size: int, units: int) -> csc_array:
    """The matrix that takes counts of units to the total amount in each bin."""
    return csc_array((amount, (bins, unit)), shape=(size, units))


class Scorer:
    """The metrics of one repeat, as a function of counts of shape (units, resamples).

    Unless `exact`, the calibration fits use log-odds interpolated on 128 nodes, which moves them by
    about 0.001 and makes their cost independent of the number of rows.
    """

    def __init__(self, scored: Predictions, unit: Array, units: int, exact: bool) -> None:
        expected = np.bincount(unit, scored.baseline_weight * scored.risk, units)
        unit, scored = unit[scored.known], scored.where(scored.known)
        y, risk, weight = scored.y, scored.risk, scored.weight
        eta = logit(np.clip(risk, 1e-15, 1 - 1e-15))
        cost = scored.benefit_at / np.maximum(1 - scored.benefit_at, 1e-15)
        gain = y - (1 - y) * cost
        terms = {
            "total": np.ones(len(y)),
            "loss": np.logaddexp(0, eta) - y * eta,
            "cases": y,
            "case_eta": y * eta,
            "squares": (risk - y) ** 2,
            "tp": scored.flagged * y,
            "fp": scored.flagged * (1 - y),
            "fn": ~scored.flagged * y,
            "tn": ~scored.flagged * (1 - y),
            "benefit": is_flagged(risk, scored.benefit_at) * gain,
            "treat_all": gain,
        }
        self.terms = [*terms, "expected"]
        self.sums = np.array(
            [*(np.bincount(unit, weight * term, units) for term in terms.values()), expected]
        )

        # For each distinct risk of a case: the others just below it, the others tied with it, and its cases.
        steps = np.unique(risk[y == 1])
        below, upto = np.searchsorted(steps, risk), np.searchsorted(steps, risk, "right")
        self.ranks = tally(3 * below + (upto - below) + y, unit, weight, 3 * len(steps) + 3, units)

        self.nodes = np.unique(eta)
        if len(self.nodes) > _NODES and not exact:
            self.nodes = np.union1d(
                np.linspace(eta.min(), eta.max(), _NODES // 2),
                np.quantile(eta, np.linspace(0, 1, _NODES // 2)),
            )
        place = np.interp(eta, self.nodes, np.arange(len(self.nodes)))
        left, part = place.astype(int), place % 1
        shared = np.append(weight * (1 - part), weight * part)
        self.grid = tally(
            np.append(left, np.ceil(place).astype(int)), np.tile(unit, 2), shared, len(self.nodes), units
        )

    def log_loss(self, counts: Array) -> Array:
        total, loss = self.sums[[self.terms.index("total"), self.terms.index("loss")]] @ counts
        return np.asarray(loss / np.maximum(total, 1e-300))

    def __call__(self, counts: Array) -> Array:
        """A row for each metric of `TITLES`, with NaN where it is not defined."""
        sums = dict(zip(self.terms, self.sums @ counts, strict=True))
        total, cases, tp, fp, fn, tn = (sums[name] for name in ("total", "cases", "tp", "fp", "fn", "tn"))
        below, tied, at = (self.ranks @ counts).reshape(-1, 3, counts.shape[1]).transpose(1, 0, 2)
        lower = np.cumsum(below + tied, axis=0) - tied
        cases_above = np.cumsum(at[::-1], axis=0)[::-1]
        mass = self.grid @ counts
        with np.errstate(all="ignore"):
            precision = cases_above / np.maximum(cases_above + (fp + tn) - lower, 1e-300)
            auroc = np.einsum("kb,kb->b", at, lower + tied / 2) / (cases * (fp + tn))
            separated = ~(abs(auroc - 0.5) < 0.5 - 1e-12)
            figures = {
                "auroc": auroc,
                "average_precision": np.einsum("kb,kb->b", at, precision) / cases,
                "log_loss": sums["loss"] / total,
                "brier": sums["squares"] / total,
                "calibration_slope": np.where(
                    separated, np.nan, _slope(self.nodes, mass, cases, sums["case_eta"])
                ),
                "calibration_in_the_large": _offset(self.nodes, mass, cases),
                "observed_over_expected": cases / sums["expected"],
                "sensitivity": tp / (tp + fn),
                "specificity": tn / (tn + fp),
                "ppv": tp / (tp + fp),
                "npv": tn / (tn + fn),
                "accuracy": (tp + tn) / total,
                "f1": 2 * tp / (2 * tp + fp + fn),
                "net_benefit": sums["benefit"] / total,
                "net_benefit_treat_all": sums["treat_all"] / total,
            }
        return np.array([figures[name] for name in TITLES])


def _slope(nodes: Array, mass: Array, cases: Array, case_eta: Array) -> Array:
    """The slope of a logistic regression of the outcome on the log-odds, by Newton's method."""
    intercept, slope = logit(cases / mass.sum(axis=0)), np.zeros(len(cases))
    powers = nodes ** np.arange(3)[:, None]
    for _ in range(30):
        risk = expit(intercept + np.outer(nodes, slope))
        first, second = np.array([cases, case_eta]) - powers[:2] @ (mass * risk)
        a, b, c = powers @ (mass * risk * (1 - risk))
        step = np.array([c * first - b * second, a * second - b * first]) / (a * c - b * b)
        step /= np.maximum(1, np.abs(step[1]) * np.ptp(nodes) / 10)
        intercept, slope = intercept + step[0], slope + step[1]
        if not (np.abs(step[1]) > 1e-7).any():
            break
    return slope if len(nodes) > 1 else slope * np.nan


def _offset(nodes: Array, mass: Array, cases: Array) -> Array:
    """The intercept of that regression with its slope held at 1."""
    offset = 0 * logit(cases / mass.sum(axis=0))
    for _ in range(50):
        risk = expit(offset + nodes[:, None])
        step = np.clip((cases - (mass * risk).sum(axis=0)) / (mass * risk * (1 - risk)).sum(axis=0), -1, 1)
        offset = offset + step
        if not (np.abs(step) > 1e-7).any():
            break
    return np.asarray(offset)
