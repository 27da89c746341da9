"""LIME for tables (Ribeiro et al. 2016), drawing on the schema's quantiles rather than on training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk


@dataclass(frozen=True, eq=False)
class Lime:
    """How much being in the patient's quartile or category adds to the risk, and how well that fits (R²)."""

    conditions: list[str]
    weights: Array
    fit: float


def lime(model: Risk, columns: Sequence[Column], row: Array, draws: int = 4000) -> Lime:
    rng = np.random.default_rng(0)
    rows, alike = np.empty((draws, len(columns))), np.empty((draws, len(columns)))
    conditions = []
    for j, (column, value) in enumerate(zip(columns, row, strict=True)):
        drawn = (
            rng.choice(len(column.levels), draws, p=column.shares)
            if column.levels
            else rng.choice(column.quantiles, draws)
        )
        if np.isnan(value):
            same, words = rng.random(draws) < 0.5, "missing"
            drawn = np.where(same, np.nan, drawn)
        elif column.levels:
            same, words = drawn == value, f"= {column.show(value)}"
        else:
            edges = np.array(
                [
                    -np.inf,
                    *np.unique(np.quantile(column.quantiles, [0.25, 0.5, 0.75], method="nearest")),
                    np.inf,
                ]
            )
            low, high = edges[np.searchsorted(edges, value) - 1 :][:2]
            same = (drawn > low) & (drawn <= high)
            words = " and ".join(
                f"{sign} {column.show(edge)}" for sign, edge in ((">", low), ("≤", high)) if np.isfinite(edge)
            )
        rows[:, j], alike[:, j] = drawn, same
        conditions.append(f"{column.label or column.name} {words}")
    risk = expit(model.log_odds(rows))
    nearness = np.exp(-(1 - alike).sum(axis=1) / (2 * 0.75**2 * len(columns)))
    x, y = ((part - np.average(part, axis=0, weights=nearness)) for part in (alike, risk))
    weights = np.linalg.solve(x.T * nearness @ x + np.eye(len(columns)), x.T * nearness @ y)
    return Lime(
        conditions, weights, float(1 - nearness @ (y - x @ weights) ** 2 / max(nearness @ y**2, 1e-300))
    )
