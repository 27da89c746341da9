"""Classical tests and intervals. They assume one row for each patient."""

import numpy as np
from scipy.special import bdtr, ndtr, ndtri

from diarisk.data.sample import Array
from diarisk.estimate import Estimate

_Z = float(ndtri(0.975))


def wilson(hits: float, total: float) -> Estimate:
    """A share with its binomial (Wilson) interval."""
    if not total:
        return Estimate(np.nan, np.nan, np.nan)
    reach = _Z * np.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low, high = ((hits + _Z**2 / 2 + side * reach) / (total + _Z**2) for side in (-1, 1))
    return Estimate(hits / total, float(np.clip(low, 0, hits / total)), float(np.clip(high, hits / total, 1)))


def mcnemar(right_a: Array, right_b: Array) -> float:
    """The exact two-sided p for whether two sets of decisions are right equally often."""
    only_a, only_b = int(np.sum(right_a & ~right_b)), int(np.sum(right_b & ~right_a))
    return min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def _placements(y: Array, risk: Array) -> list[Array]:
    """For each case, the share of others that it outranks; for each other, the share of cases above it."""

    def outranks(these: Array, those: Array) -> Array:
        those = np.sort(those)
        return (np.searchsorted(those, these) + np.searchsorted(those, these, "right")) / (2 * len(those))

    return [outranks(risk[y == 1], risk[y == 0]), 1 - outranks(risk[y == 0], risk[y == 1])]


def _error(placements: list[Array]) -> float:
    return float(np.sqrt(sum(part.var(ddof=1) / len(part) for part in placements)))


def delong_interval(y: Array, risk: Array) -> Estimate:
    placements = _placements(y, risk)
    auroc, reach = float(placements[0].mean()), _Z * _error(placements)
    return Estimate(auroc, max(0.0, auroc - reach), min(1.0, auroc + reach))


def delong_test(y: Array, risk_a: Array, risk_b: Array) -> tuple[float, float]:
    """z and the two-sided p for the difference between two AUROCs on the same patients."""
    differences = [a - b for a, b in zip(_placements(y, risk_a), _placements(y, risk_b), strict=True)]
    z = float(differences[0].mean()) / max(_error(differences), 1e-12)
    return z, 2 * float(ndtr(-abs(z)))
