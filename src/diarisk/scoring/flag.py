"""The one rule that turns a risk into a decision."""

from diarisk.data.sample import Array


def is_flagged(risk: Array, threshold: Array | float) -> Array:
    return risk >= threshold
