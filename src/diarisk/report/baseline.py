"""The baseline table: the predictors in each group of patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.evaluation.subgroups import Labels

MOST_PREDICTORS = 60
_MOST_LEVELS = 12
_FEWEST = 5


@dataclass(frozen=True)
class Baseline:
    by: str
    header: list[str]
    rows: list[list[str]]


def baseline(by: str, columns: Sequence[Column], values: Array, groups: Labels) -> Baseline:
    """Median (quartiles) or count (share). A group of under five patients is not described."""
    parts = {
        groups.names[code]: values[groups.codes == code, :MOST_PREDICTORS] for code in np.unique(groups.codes)
    }
    parts = {name: part for name, part in parts.items() if len(part) >= _FEWEST}
    rows = []
    for j, column in enumerate(columns[:MOST_PREDICTORS]):
        cells = [part[:, j] for part in parts.values()]
        if column.levels:
            common = np.sort(np.argsort(column.shares)[-_MOST_LEVELS:])
            for code in common[len(common) == 2 :]:
                rows.append(
                    [f"{column.title}: {column.levels[code]}", *(_count(part == code) for part in cells)]
                )
        else:
            rows.append([column.title, *(_quartiles(column, part[~np.isnan(part)]) for part in cells)])
        if column.missing_share:
            rows.append(["\u2003missing", *(_count(np.isnan(part)) for part in cells)])
    return Baseline(by, ["", *(f"{name} ({len(part):,})" for name, part in parts.items())], rows)


def _count(rows: Array) -> str:
    return f"{rows.sum():,} ({rows.mean():.0%})"


def _quartiles(column: Column, seen: Array) -> str:
    if len(seen) < _FEWEST:
        return "too few"
    low, middle, high = map(column.show, np.quantile(seen, [0.25, 0.5, 0.75]))
    return f"{middle} ({low}–{high})"
