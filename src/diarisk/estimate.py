"""A figure with its interval."""

import math
from typing import NamedTuple


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format(part, spec or ".3f") for part in self)
        if math.isnan(self.value):
            return "not defined"
        return value if math.isnan(self.low) else f"{value} ({low} to {high})"


def metrics_json(metrics: dict[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: estimate._asdict() for name, estimate in metrics.items()}
