"""How a model's log-odds move when one predictor at a time runs through its values."""

import numpy as np
from scipy.special import expit, logit, softmax

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk

_CELLS_AT_ONCE = 2**21


def probe(model: Risk, rows: Array, values: Array) -> Array:
    """Log-odds of shape (predictors, rows, values), where `values` has a row to try for each predictor."""
    width = rows.shape[1]
    step, blocks = max(1, _CELLS_AT_ONCE // (len(rows) * values.size)), []
    for start in range(0, width, step):
        varied = np.eye(min(step, width - start), width, start, dtype=bool)[:, None, None]
        changed = np.where(varied, values.T, rows[:, None])
        blocks.append(model.log_odds(changed.reshape(-1, width)).reshape(changed.shape[:3]))
    return np.concatenate(blocks)


def normal_shares(grid: Array) -> Array:
    """The share of patients at each of some evenly spaced normal scores."""
    return np.asarray(softmax(-(grid**2) / 2))


def of_mean_risk(log_odds: Array, shares: Array) -> Array:
    """The log-odds of the mean risk along the last axis."""
    return np.asarray(logit(np.clip(expit(log_odds) @ shares, 1e-12, 1 - 1e-12)))
