"""How a column's numbers are spread, which tells a measurement from a code."""

import numpy as np
from scipy.special import ndtri

from diarisk.data.sample import Array


def is_bell_shaped(values: Array) -> bool:
    """Whether the values, or their logarithms, follow a normal curve well, and better than an even spread."""
    shares = (np.arange(count := min(len(values), 500)) + 0.5) / count
    quantiles = np.quantile(values, shares)
    if quantiles[0] == quantiles[-1]:
        return False
    even = np.corrcoef(quantiles, shares)[0, 1]
    scales = [quantiles, *([np.log(quantiles)] if quantiles[0] > 0 else [])]
    return bool(max(np.corrcoef(scale, ndtri(shares))[0, 1] for scale in scales) > max(0.95, even))


def is_flat(values: Array) -> bool:
    """Whether each fifth of the range holds its share, as numbers that were handed out do."""
    return bool(np.histogram(values, 5)[0].min() >= len(values) / 9 and not is_bell_shaped(values))


def is_sparse(distinct: Array) -> bool:
    """Whether the sorted values lie so far apart, for their precision, that strangers seldom share one."""
    steps = np.diff(distinct)
    finest = 1 if not (distinct % 1).any() else steps.min()
    return bool(np.mean(steps < 1.5 * finest) < 0.1)


def as_whole(values: Array) -> Array | None:
    """Whole numbers as they are, and those written like `31.131` as if the point marked thousands."""
    if not (values % 1).any():
        return values
    thousands = (1000 * values).round()
    written_so = values.min() >= 1 and np.allclose(thousands, 1000 * values, rtol=0, atol=1e-6)
    return thousands if written_so and np.mean(thousands % 10 > 0) > 0.5 else None
