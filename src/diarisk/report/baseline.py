"""The baseline table: the predictors in each group of patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diarisk.data.column import Column
from diarisk.data.sample import Array, Sample
from diarisk.data.weights import quantiles
from diarisk.evaluation.subgroups import Labels

MOST_PREDICTORS = 60
_MOST_LEVELS = 12
_FEWEST = 5


@dataclass(frozen=True)
class Baseline:
    by: str
    header: list[str]
    rows: list[list[str]]


def baseline(by: str, columns: Sequence[Column], sample: Sample, groups: Labels) -> Baseline:
    """Median (quartiles) or count (share), all weighted but the count. A group of under five is left out."""
    described = sample.columns(range(min(len(columns), MOST_PREDICTORS)))
    parts = {groups.names[code]: described.rows(groups.codes == code) for code in np.unique(groups.codes)}
    parts = {name: part for name, part in parts.items() if len(part) >= _FEWEST}
    rows = []
    for j, column in enumerate(columns[:MOST_PREDICTORS]):
        cells = [(part.values[:, j], part.weight) for part in parts.values()]
        if column.levels:
            common = np.sort(np.argsort(column.shares)[-_MOST_LEVELS:])
            for code in common[len(common) == 2 :]:
                counts = (_count(values == code, weight) for values, weight in cells)
                rows.append([f"{column.title}: {column.levels[code]}", *counts])
        else:
            rows.append([column.title, *(_quartiles(column, values, weight) for values, weight in cells)])
        if column.missing_share:
            rows.append(["\u2003missing", *(_count(np.isnan(values), weight) for values, weight in cells)])
    return Baseline(by, ["", *(f"{name} ({len(part):,})" for name, part in parts.items())], rows)


def _count(rows: Array, weight: Array) -> str:
    return f"{rows.sum():,} ({np.average(rows, weights=weight):.0%})"


def _quartiles(column: Column, values: Array, weight: Array) -> str:
    if (seen := ~np.isnan(values)).sum() < _FEWEST:
        return "too few"
    low, middle, high = map(column.show, quantiles(values[seen], np.array([0.25, 0.5, 0.75]), weight[seen]))
    return f"{middle} ({low}–{high})"
