"""The risk given what is known, for rows that lack a value which training seldom lacked."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.composite import WithMembers
from diarisk.scoring.parts.copula import Copula

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Averaged(WithMembers, kind="averaged"):
    """Averages `model` over likely values of the unknown predictors among `columns`.

    The values are drawn once as the `others` would have them, and once as the `cases` would. If the mean
    risks are a and b, the risk r must be their mixture, r = (1 − r) a + r b, so its odds are a / (1 − b).

    `normals` has tables of more and more draws, and `errors` how far each table is off for each predictor, in
    log-odds. A row takes the first table whose errors for its blanks add up to `tolerance` at most, or else
    the last. `sway` is how far each predictor moves the log-odds, as a standard deviation.
    """

    model: Risk
    columns: Array
    others: Copula
    cases: Copula
    normals: tuple[Array, ...]
    errors: Array
    tolerance: float
    sway: Array

    def blanks(self, values: Array) -> Array:
        """The cells that are averaged over."""
        return np.asarray(np.isnan(values) & self.columns)

    def all_log_odds(self, values: Array) -> Array:
        if not (lacking := (blanks := self.blanks(values)).any(axis=1)).any():
            return self.model.all_log_odds(values)
        whole = self.model.all_log_odds(values[~lacking])
        scores = np.empty((len(values), whole.shape[1]))
        scores[~lacking] = whole
        rows = np.flatnonzero(lacking)
        table = (blanks[rows] @ self.errors[:-1].T > self.tolerance).sum(axis=1)
        for k in np.unique(table):
            alike, normals = rows[table == k], self.normals[k]
            step = max(1, _CELLS_AT_ONCE // (len(normals) * values.shape[1]))
            for start in range(0, len(alike), step):
                block = alike[start : start + step]
                scores[block] = self._averaged(values[block], normals)
        return scores

    def _averaged(self, values: Array, normals: Array) -> Array:
        drawn = np.stack(
            [copula.drawn(values, self.columns, normals) for copula in (self.others, self.cases)]
        )
        log_odds = self.model.all_log_odds(drawn.reshape(-1, values.shape[1]))
        as_other, as_case = log_odds.reshape(*drawn.shape[:3], -1)
        return np.asarray(np.log(expit(as_other).mean(axis=1)) - np.log(expit(-as_case).mean(axis=1)))
