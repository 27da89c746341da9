"""Partial dependence: the mean risk when one or two predictors are set to each value of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk


@dataclass(frozen=True, eq=False)
class Dependence:
    """`risk` has an axis for each of the columns, along its grid."""

    columns: list[Column]
    grids: list[Array]
    risk: Array


def dependence(model: Risk, columns: Sequence[Column], rows: Array, varied: Sequence[int]) -> Dependence:
    grids = [_grid(columns[j], 25 if len(varied) == 1 else 10) for j in varied]
    points = np.stack(np.meshgrid(*grids, indexing="ij"), axis=-1)
    changed = np.tile(rows, (points[..., 0].size, 1, 1))
    changed[:, :, varied] = points.reshape(-1, 1, len(varied))
    risk = expit(model.log_odds(changed.reshape(-1, len(columns)))).reshape(*points.shape[:-1], -1)
    return Dependence([columns[j] for j in varied], grids, risk.mean(axis=-1))


def _grid(column: Column, size: int) -> Array:
    """The commonest levels, or the central 95% of a measurement."""
    if column.levels:
        return np.sort(np.argsort(column.shares)[-10:]).astype(float)
    distinct = np.unique(column.quantiles)
    return distinct if len(distinct) <= 8 else np.linspace(distinct[0], distinct[-1], size)
