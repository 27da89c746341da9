"""A survey's weights, clusters and strata, read from the columns that the settings name."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from diarisk.data.cells import has_code, numbers, tidy
from diarisk.data.cohort.identifiers import id_codes, patient_ids
from diarisk.data.conditions import Codes
from diarisk.data.findings import Finding
from diarisk.data.sample import Array, Design
from diarisk.data.weighting import Weighting
from diarisk.data.weights import effective_rows
from diarisk.errors import DiariskError, counted, listing

_LEAST_WORTH = 0.2  # of a row of equal weight
_FEWEST_DEGREES = 8  # of freedom, below which NCHS does not publish an estimate without review


def read_weights(table: pd.DataFrame, name: str | None, codes: Codes, needed: Array) -> Array:
    """The `needed` rows must have sound weights."""
    if name is None:
        return np.ones(len(table))
    cells = table[name]
    weight = np.where(has_code(cells, codes.get(name, ())), np.nan, numbers(cells))
    _refuse(
        cells, np.isnan(weight) & needed, "data.weight", "missing", "Give 0 to anyone outside the sample."
    )
    _refuse(cells, np.isinf(weight) & needed, "data.weight", "not a plain number", "Correct them.")
    _refuse(
        cells,
        (weight < 0) & needed,
        "data.weight",
        "negative",
        "A weight is how many people a row stands for.",
    )
    if not weight[needed].any():
        raise DiariskError(f"{name} (data.weight) is 0 in every row, so the rows stand for nobody.")
    return weight


def read_design(table: pd.DataFrame, weighting: Weighting, codes: Codes, needed: Array) -> Design | None:
    """The whole table counts towards a stratum's size. Clusters may be numbered anew in each stratum."""
    if not (weighting.cluster or weighting.strata):
        return None

    def numbered(name: str, setting: str) -> Array:
        units = np.where(has_code(table[name], codes.get(name, ())), -1, id_codes(patient_ids(table[name])))
        _refuse(
            table[name],
            (units < 0) & needed,
            setting,
            "missing",
            "Fill them in, or leave them out with data.sample.",
        )
        return units

    stratum = (
        numbered(weighting.strata, "data.strata") if weighting.strata else np.zeros(len(table), dtype=int)
    )
    within = numbered(weighting.cluster, "data.cluster") if weighting.cluster else np.arange(len(table))
    cluster = np.unique(np.column_stack([stratum, within]), axis=0, return_inverse=True)[1]
    size = pd.Series(cluster).where(within >= 0).groupby(stratum).transform("nunique").to_numpy(dtype=int)
    if (lonely := (size < 2) & needed).any():
        if not weighting.strata:
            raise DiariskError(
                f"{weighting.cluster} (data.cluster) has one cluster, and an interval needs two."
            )
        strata = listing(dict.fromkeys(map(tidy, table[weighting.strata][lonely])), 8)
        raise DiariskError(
            f"These strata of {weighting.strata} have one cluster, and an interval needs two: {strata}. "
            "Merge each with a like stratum. If this file is part of a survey, give the whole, and choose "
            "rows with data.where."
        )
    return Design(cluster, stratum, size)


def uneven_weights(weight: Array, weighting: Weighting) -> Iterator[Finding]:
    if (worth := effective_rows(weight)) < _LEAST_WORTH * len(weight):
        message = (
            f"{weighting.weight} is so uneven that {counted(len(weight), 'row')} are worth {worth:,.0f} of "
            f"equal weight. The heaviest has {weight.max() / weight.sum():.1%} of the total."
        )
        remedy = "Check the largest weights for slips and codes, and trim them if they are real."
        yield Finding("uneven-weights", (str(weighting.weight),), message, remedy)


def few_clusters(design: Design) -> Iterator[Finding]:
    clusters, strata = len(np.unique(design.cluster)), len(np.unique(design.stratum))
    if clusters - strata < _FEWEST_DEGREES:
        message = (
            f"The rows lie in {counted(clusters, 'cluster')} and {counted(strata, 'stratum', 'strata')}, "
            "too few for the intervals to reach 95%."
        )
        yield Finding(
            "few-clusters", (), message, "If the clusters are sites, use validation=by_column instead."
        )


def _refuse(cells: pd.Series, rows: Array, setting: str, fault: str, remedy: str) -> None:
    if rows.any():
        where = f"{counted(rows.sum(), 'row')} ({listing(cells.index[rows], 8)})"
        raise DiariskError(f"{cells.name} ({setting}) is {fault} in {where}. {remedy}")
