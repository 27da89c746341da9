"""The predictors as a model learns them. A study and a bare estimator both come this way."""

from dataclasses import dataclass
from itertools import compress
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.roles import Roles, describe, kinds_of, read_strictly
from diarisk.data.column import FEWEST_PER_LEVEL, RARE, Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array, Feature
from diarisk.errors import DiariskError, listing


@dataclass(frozen=True, eq=False)
class Predictors:
    columns: tuple[Column, ...]
    values: Array
    findings: list[Finding]

    @classmethod
    def of_every_column(cls, table: pd.DataFrame, groups: Array) -> Self:
        """As if `data.predictors` named them all, and nothing else were set."""
        columns = describe(table, DataSettings(), Roles(kinds_of(table, set()), list(table.columns), []))
        return cls.settled(columns, read_training_values(columns, table), table, groups)

    @classmethod
    def settled(cls, columns: list[Column], values: Array, table: pd.DataFrame, groups: Array) -> Self:
        """Once the rows are final: pool rare levels, drop what is constant, and record what was seen."""
        columns = columns.copy()
        for j, column in enumerate(columns):
            if column.levels and not np.isnan(values[:, j]).all():
                cells = table[column.name]
                columns[j] = column.with_levels(cells).with_rare_pooled(cells, groups)
                values[:, j] = columns[j].read(cells)
        columns, values, findings = _without_constants(columns, values)
        return cls(tuple(map(Column.having_seen, columns, values.T, strict=True)), values, findings)

    @property
    def fewest_values(self) -> int:
        """How many a row needs to get a risk: a third as many as a typical row has."""
        if all(column.is_tick_box for column in self.columns):
            return 0  # a row with nothing ticked has answered every question
        return max(1, ceil(np.median((~np.isnan(self.values)).sum(axis=1)) / 3))

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(column.feature for column in self.columns)


def read_training_values(columns: list[Column], table: pd.DataFrame) -> Array:
    if not columns:
        raise DiariskError("No column is left to predict from. Name some with data.predictors=[...].")
    return np.column_stack([read_strictly(column, table[column.name]) for column in columns])


def _without_constants(columns: list[Column], values: Array) -> tuple[list[Column], Array, list[Finding]]:
    varies, findings = varying(values), []
    if constant := [column.name for column in compress(columns, ~varies)]:
        message = f"Left out, as they are empty or the same in every row: {listing(constant)}."
        findings.append(Finding("constant-column", tuple(constant), message, "None is needed."))
    if not varies.any():
        raise DiariskError(f"No predictor varies between rows ({listing(constant)}). Check the export.")
    columns = list(compress(columns, varies))
    if pooled := [column.name for column in columns if column.rare]:
        message = f"Levels of under {FEWEST_PER_LEVEL} patients are merged as {RARE} in: {listing(pooled)}."
        findings.append(Finding("rare-levels", tuple(pooled), message, "None is needed."))
    return columns, values[:, varies], findings


def varying(values: Array) -> Array:
    """Columns with two values, or with one value and gaps: a box that is ticked or left blank."""
    gaps = np.isnan(values)
    return np.asarray(has_two_values(values) | (gaps.any(axis=0) & ~gaps.all(axis=0)))


def has_two_values(values: Array) -> Array:
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))
