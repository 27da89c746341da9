"""Rules that choose, from out-of-fold risks, the risk at which a patient is flagged."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.data.weights import relative
from diarisk.errors import DiariskError


def _check_share(key: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise DiariskError(f"threshold.{key} is {value}, but it must lie between 0 and 1, like 0.85.")


def _ranked(risk: Array, weight: Array) -> tuple[Array, Array]:
    """The risks in order, and the weight below each and in all, with a row's mean weight as the unit."""
    order = np.argsort(risk)
    return risk[order], np.append(0, np.cumsum(relative(weight)[order]))


@dataclass(frozen=True)
class Sensitivity:
    """The highest threshold that finds enough of the cases.

    Parameters
    ----------
    target : float
        The share of cases to find, from 0 to 1.
    """

    target: float = 0.85

    def __post_init__(self) -> None:
        _check_share("target", self.target)

    def __str__(self) -> str:
        return f"the highest risk that found {self.target:.0%} of cases in inner cross-validation"

    def choose(self, risk: Array, y: Array, weight: Array) -> float:
        cases, missed = _ranked(risk[y == 1], weight[y == 1])
        return float(cases[np.searchsorted(missed, (len(cases) - 1) * (1 - self.target), "right") - 1])


@dataclass(frozen=True)
class Fixed:
    """A threshold that was chosen beforehand.

    Parameters
    ----------
    risk : float
        The probability, from 0 to 1, at which a patient is flagged.
    """

    risk: float = 0.5

    def __post_init__(self) -> None:
        _check_share("risk", self.risk)

    def __str__(self) -> str:
        return "fixed beforehand"

    def choose(self, risk: Array, y: Array, weight: Array) -> float:
        return self.risk


@dataclass(frozen=True)
class Youden:
    """The threshold with the greatest sum of sensitivity and specificity."""

    def __str__(self) -> str:
        return "the risk with the greatest Youden index in inner cross-validation"

    def choose(self, risk: Array, y: Array, weight: Array) -> float:
        (cases, missed), (others, cleared) = (_ranked(risk[y == one], weight[y == one]) for one in (1, 0))
        index = cleared[np.searchsorted(others, cases)] / len(others) - missed[
            np.searchsorted(cases, cases)
        ] / len(cases)
        return float(cases[np.argmax(index)])


Rule = Sensitivity | Fixed | Youden
