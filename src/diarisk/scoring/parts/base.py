"""The three things that a part can do: give log-odds, transform rows, or combine members."""

from typing import ClassVar

import numpy as np
from scipy.special import logit

from diarisk.data.sample import Array


class Part:
    """A subclass names its stable kind, as in `class Linear(Risk, kind="linear")`."""

    kind: ClassVar[str] = ""
    by_kind: ClassVar[dict[str, type[Part]]] = {}

    def __init_subclass__(cls, kind: str = "") -> None:
        cls.kind = kind
        if kind and Part.by_kind.setdefault(kind, cls) is not cls:
            raise TypeError(f"Two parts are of the kind {kind!r}.")


class Risk(Part):
    """`values` has a row for each patient: measurements, the codes of categories, and NaN where unknown."""

    def log_odds(self, values: Array) -> Array:
        raise NotImplementedError

    def all_log_odds(self, values: Array) -> Array:
        """A column for the part itself, then one for each of its members."""
        return self.log_odds(values)[:, None]


class Transform(Part):
    def apply(self, values: Array) -> Array:
        raise NotImplementedError


class Combination(Part):
    def log_odds(self, members: Array, values: Array) -> Array:
        """One column of log-odds from the members' columns, and perhaps the predictors."""
        raise NotImplementedError


def bounded_log_odds(risk: Array, least_risk: float) -> Array:
    """Log-odds that stay finite for learners that can say 0 or 1."""
    return logit(np.clip(risk, least_risk, 1 - least_risk))
