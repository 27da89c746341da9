"""ROC, precision-recall, calibration and decision curves, with bootstrap bands. Repeats are pooled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.sample import Array
from diarisk.data.weights import effective_rows
from diarisk.evaluation.bootstrap import percentiles
from diarisk.evaluation.metrics import tally
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.resampling import Resampling

_RESAMPLES = 300


@dataclass(frozen=True, eq=False)
class Curves:
    """`by_threshold` has a row for each threshold, `calibration` for each tenth of risk (fewer if small).

    A figure with a band has `_low` and `_high` columns beside it.
    """

    by_threshold: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame


def curves(scored: Predictions, seed: int = 0) -> Curves:
    resampling = Resampling.of(scored)
    thresholds = np.union1d(np.arange(100) / 100, np.quantile(scored.risk, np.linspace(0, 1, 101)[:-1]))
    tenths = int(np.clip(scored.rarer_class // 8, 3, 10))
    step = np.searchsorted(thresholds, scored.risk, "right") - 1
    tenth = np.searchsorted(np.quantile(scored.risk, np.arange(1, tenths) / tenths), scored.risk, "right")
    tallies = [
        tally(2 * bins + scored.y, resampling.places(scored), scored.weight, 2 * size, len(resampling))
        for bins, size in ((step, len(thresholds)), (tenth, tenths))
    ]
    parts = [[matrix @ np.ones((len(resampling), 1)) for matrix in tallies]]
    parts += [[matrix @ counts for matrix in tallies] for counts in resampling.counts(_RESAMPLES, seed)]
    at_step, in_tenth = (
        np.hstack(blocks).reshape(-1, 2, _RESAMPLES + 1) for blocks in zip(*parts, strict=True)
    )
    fp, tp = np.cumsum(at_step[::-1], axis=0)[::-1].transpose(1, 0, 2)
    total, odds = tp[0] + fp[0], (thresholds / np.maximum(1 - thresholds, 1e-15))[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        figures = {
            "flagged": (tp + fp) / total,
            "sensitivity": tp / tp[0],
            "specificity": 1 - fp / fp[0],
            "ppv": tp / (tp + fp),
            "npv": (fp[0] - fp) / (total - tp - fp),
            "net_benefit": (tp - odds * fp) / total,
            "treat_all": (tp[0] - odds * fp[0]) / total,
        }
        observed = in_tenth[:, 1] / in_tenth.sum(axis=1)
        predicted = np.bincount(tenth, scored.weight * scored.risk, tenths) / in_tenth.sum(axis=1)[:, 0]
    grid = np.linspace(0, 1, 201)
    points = zip((1 - figures["specificity"]).T, figures["sensitivity"].T, strict=True)
    roc = np.column_stack([np.interp(grid, np.append(0, x[::-1]), np.append(0, y[::-1])) for x, y in points])
    return Curves(
        _banded(figures).assign(threshold=thresholds),
        _banded({"sensitivity": roc}).assign(false_positive_rate=grid),
        _with_binomial_floor(_banded({"observed": observed}).assign(predicted=predicted), scored, tenth),
    )


def _banded(figures: dict[str, Array]) -> pd.DataFrame:
    """The first column of each figure is its value, and the others are resamples."""
    columns: dict[str, Array] = {}
    for name, draws in figures.items():
        low, high = percentiles(draws[:, 1:])
        columns |= {name: draws[:, 0], f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(columns)


def _with_binomial_floor(table: pd.DataFrame, scored: Predictions, tenth: Array) -> pd.DataFrame:
    """A group with no cases, or only cases, would have no band: it takes Wilson's."""
    groups = [scored.where(scored.known & (tenth == k)) for k in range(len(table))]
    patients = np.array(
        [effective_rows(one.weight[np.unique(one.group, return_index=True)[1]]) for one in groups]
    )
    reach = 3.84 / (patients + 3.84)
    table["observed_high"] = table.observed_high.mask(table.observed == 0, reach)
    table["observed_low"] = table.observed_low.mask(table.observed == 1, 1 - reach)
    return table.dropna()
