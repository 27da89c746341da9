"""How predictors go together, as a Gaussian copula: enough to draw unknown values, and no patient's row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Part
from diarisk.scoring.probe import normal_shares


@dataclass(frozen=True, eq=False)
class Margins(Part, kind="margins"):
    """Each predictor's `quantiles` at the normal scores in `grid`. A category's are codes, in any order."""

    grid: Array
    quantiles: Array
    categorical: Array

    def scores(self, values: Array, powers: int) -> Array:
        """The normal scores, then their squares and so on. They are NaN where the value is."""
        scores = np.column_stack(
            [np.interp(column, *knots) for column, knots in zip(values.T, self._knots, strict=True)]
        )
        scores[np.isnan(values)] = np.nan
        return np.hstack(list(np.cumprod([scores] * powers, axis=0)))

    def values(self, scores: Array, column: int) -> Array:
        if self.categorical[column]:
            return np.asarray(
                self.quantiles[column, np.searchsorted((self.grid[1:] + self.grid[:-1]) / 2, scores)]
            )
        return np.asarray(np.interp(scores, self.grid, self.quantiles[column]))

    @cached_property
    def _knots(self) -> list[tuple[Array, Array]]:
        """Each predictor's distinct quantiles, and the mean normal score of the patients at each."""
        shares, knots = normal_shares(self.grid), []
        for quantiles in self.quantiles:
            distinct, at = np.unique(quantiles, return_inverse=True)
            knots.append((distinct, np.bincount(at, shares * self.grid) / np.bincount(at, shares)))
        return knots


@dataclass(frozen=True, eq=False)
class Copula(Part, kind="copula"):
    """The normal scores and their `powers`, standardised by `centre` and `spread`, count as jointly normal.

    The powers let one predictor follow another along a curve. Their correlation matrix has the `variances`
    along its `axes`, and the variance `rest` in every other direction.
    """

    margins: Margins
    powers: int
    centre: Array
    spread: Array
    axes: Array
    variances: Array
    rest: float

    def drawn(self, values: Array, wanted: Array, normals: Array) -> Array:
        """Copies of the rows, of shape (rows, draws, predictors), with their `wanted` gaps drawn.

        `normals` has a row of standard normal numbers for each draw.
        """
        scores = np.nan_to_num((self.margins.scores(values, self.powers) - self.centre) / self.spread)
        # The inverse of the correlation matrix is I / rest − loadings @ axes.T.
        loadings = self.axes * (1 / self.rest - 1 / self.variances)
        along_axes = scores @ loadings
        copies = np.repeat(values[:, None], len(normals), axis=1)
        for rows in _alike_rows(gaps := np.isnan(values)):
            unknown = np.tile(gaps[rows[0]], self.powers)
            axes = self.axes[unknown]
            covariance = np.linalg.inv(np.eye(len(axes)) / self.rest - loadings[unknown] @ axes.T)
            columns = np.flatnonzero(gaps[rows[0]] & wanted)
            among = np.flatnonzero(wanted[gaps[rows[0]]])
            mean = along_axes[rows] @ (axes.T @ covariance[:, among])
            root = np.linalg.cholesky(covariance[np.ix_(among, among)])
            noise = normals.take(np.arange(len(among)), axis=1, mode="wrap") @ root.T
            for k, column in enumerate(columns.tolist()):
                copies[rows, :, column] = self.margins.values(mean[:, [k]] + noise[:, k], column)
        return copies


def _alike_rows(marks: Array) -> list[Array]:
    """The positions of the rows with each pattern of marks."""
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    _, pattern, sizes = np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True)
    return np.split(np.argsort(pattern.ravel(), kind="stable"), np.cumsum(sizes)[:-1])
