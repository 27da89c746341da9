"""The risk given what is known, for rows that lack a value which training seldom lacked."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.composite import Composite
from diarisk.scoring.parts.copula import Copula

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Averaged(Composite, kind="averaged"):
    """Averages `model` over likely values of the unknown predictors among `columns`.

    The values are drawn once as the `others` would have them, and once as the `cases` would. If the mean
    risks are a and b, the risk r must be their mixture, r = (1 − r) a + r b, so its odds are a / (1 − b).

    `sway` says how far each predictor moves the log-odds. A row's draws come from the first table of
    `normals` whose limit in `most_sway` its unknown values keep to, or else from the last and longest.
    """

    model: Risk
    columns: Array
    others: Copula
    cases: Copula
    sway: Array
    most_sway: Array
    normals: tuple[Array, ...]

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
        table = np.searchsorted(self.most_sway, np.sqrt(blanks[rows] @ self.sway**2))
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


def sway(model: Risk, rows: Array, likely: Array, instead: Array) -> Array:
    """For each predictor, the root mean square of what it does to the log-odds of `rows`.

    That is the difference between giving them its column of `likely` values, and its one value in `instead`.
    """
    width = rows.shape[1]
    step, sways = max(1, _CELLS_AT_ONCE // (2 * rows.size)), []
    for start in range(0, width, step):
        varied = np.eye(min(step, width - start), width, start, dtype=bool)[:, None]
        changed = np.stack([np.where(varied, likely, rows), np.where(varied, instead, rows)])
        with_likely, without = model.log_odds(changed.reshape(-1, width)).reshape(changed.shape[:3])
        sways.append(np.sqrt(np.mean((with_likely - without) ** 2, axis=1)))
    return np.concatenate(sways)
