"""Performance within sex, age band, ethnicity, site or any other column."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.audit.audit import FEWEST_PER_CLASS
from diarisk.data.cells import numbers
from diarisk.data.cohort.kinds import Kind, kind_of
from diarisk.data.column import Column
from diarisk.data.headers import missing_codes
from diarisk.data.names import find_all, heading, words
from diarisk.data.sample import Array
from diarisk.errors import DiariskError
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.predictions import Predictions

_SITES = {"site", "centre", "center"}
_USUAL = {"sex", "gender", "age", "ethnicity", "race", *_SITES}
_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Labels:
    names: list[str]
    codes: Array


@dataclass(frozen=True)
class Subgroup:
    """`metrics` is None where there are too few patients of either outcome to judge by."""

    column: str
    level: str
    rows: int
    events: int
    metrics: Metrics | None


def labels_of(
    cells: pd.Series,
    groups: Array,
    bands: Mapping[str, list[float]],
    codes: tuple[str, ...] = (),
    always_levels: bool = False,
) -> Labels:
    """Each row's level. A measurement is cut at its declared bands, else age at 45 and 65, else in thirds."""
    column = Column(str(cells.name), missing_codes=codes)
    cuts = next((sorted(cuts) for name, cuts in bands.items() if heading(name) == heading(column.name)), [])
    measured = kind_of(column.name, cells) == Kind.NUMBER and len(np.unique(numbers(cells))) > 8
    if cuts or (measured and not always_levels):
        values = np.nan_to_num(column.read(cells), nan=np.nan, posinf=np.nan)
        in_years = "age" in words(column.name) and np.nanmax(values) > 45
        cuts = cuts or (
            [45, 65]
            if in_years
            else np.unique(np.nanquantile(values, [1 / 3, 2 / 3], method="nearest")).tolist()
        )
        names = [
            f"under {cuts[0]:g}",
            *(f"{a:g} to under {b:g}" for a, b in pairwise(cuts)),
            f"{cuts[-1]:g} and over",
        ]
        level = np.where(np.isnan(values), np.nan, np.digitize(values, cuts))
    else:
        column = column.with_levels(cells)
        column = column.with_rare_pooled(cells, groups) if column.levels else column
        names, level = list(column.levels), column.read(cells)
    return Labels([*names, "missing"], np.nan_to_num(level, nan=len(names), posinf=len(names)).astype(int))


def subgroup_labels(table: pd.DataFrame, settings: DataSettings, groups: Array) -> dict[str, Labels]:
    """The columns of `data.subgroups` or, if it is not set, those named like sex, age, ethnicity or site."""
    if settings.subgroups is None:
        names = [
            name
            for name in table.columns
            if (parts := set(words(name)) - {"years", "group"}) and parts <= _USUAL
        ]
        names = [
            name for name in names if kind_of(name, table[name]) == Kind.NUMBER or table[name].nunique() <= 30
        ]
    else:
        names = find_all(settings.subgroups, table.columns, "data.subgroups")
    codes = missing_codes(table, settings)
    labels = {
        name: labels_of(
            table[name],
            groups,
            settings.bands,
            codes.get(name, ()),
            is_site(name) and table[name].nunique() <= _MOST_LEVELS,
        )
        for name in names
    }
    for name, grouping in labels.items():
        if len(grouping.names) > _MOST_LEVELS + 1 or kind_of(name, table[name]) not in (
            Kind.NUMBER,
            Kind.CATEGORY,
        ):
            raise DiariskError(
                f"{name} cannot be in data.subgroups: that takes a measurement, or up to "
                f"{_MOST_LEVELS} categories."
            )
    return labels


def is_site(name: str) -> bool:
    return heading(name) in _SITES


def by_subgroup(
    candidates: list[Predictions], labels: Mapping[str, Labels], resamples: int, seed: int
) -> list[Subgroup]:
    subgroups = []
    for column, grouping in labels.items():
        codes = grouping.codes[candidates[0].row]
        for code in np.unique(codes):
            parts = [scored.where(codes == code) for scored in candidates]
            rows, first = np.unique(parts[0].row, return_index=True)
            metrics = estimate(parts, resamples, seed) if parts[0].rarer_class >= FEWEST_PER_CLASS else None
            subgroups.append(
                Subgroup(column, grouping.names[code], len(rows), int(parts[0].y[first].sum()), metrics)
            )
    return subgroups
