"""From a table and its settings to the patients of a study."""

from dataclasses import dataclass
from hashlib import sha256
from itertools import compress
from math import ceil

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.conditions import rows_meeting
from diarisk.data.cohort.described import Described
from diarisk.data.cohort.flow import Exclusion, Flow
from diarisk.data.cohort.identifiers import identify
from diarisk.data.cohort.kinds import Kind
from diarisk.data.cohort.odd_values import set_aside
from diarisk.data.cohort.patients import find_patients
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.cohort.roles import (
    assign_roles,
    describe,
    describing,
    kinds_of,
    missing_codes,
    offered_columns,
    read_strictly,
)
from diarisk.data.column import FEWEST_PER_LEVEL, RARE, Column
from diarisk.data.findings import Finding
from diarisk.data.names import find
from diarisk.data.outcome import Outcome
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Schema
from diarisk.errors import DiariskError, listing


@dataclass(frozen=True, eq=False)
class Cohort:
    """The kept rows: as typed (`table`), as numbers (`sample`), and by place in the source (`positions`).

    `patients_hash` covers the kept source rows and their outcomes, whatever the predictors.
    `data_hash` covers what the model is given.
    """

    settings: DataSettings
    schema: Schema
    table: pd.DataFrame
    sample: Sample
    positions: Array
    ids: Array | None
    exclusions: list[Exclusion]
    findings: list[Finding]
    leaky: bool
    patients_hash: str
    data_hash: str

    @property
    def events(self) -> int:
        return int(self.sample.y.sum())


def build_cohort(table: pd.DataFrame, settings: DataSettings, required: str | None = None) -> Cohort:
    """`required` names a predictor that every row must have, such as the one that picks its model."""
    table = with_clean_names(table)
    if not settings.target:
        raise DiariskError(
            f"Name the outcome column with data.target. The columns: {listing(table.columns, 30)}."
        )
    target = find(settings.target, table.columns, "data.target")
    named_id = find(settings.id, table.columns, "data.id") if settings.id else None
    codes = missing_codes(table, settings)
    met, eligible = rows_meeting(table, settings.where, codes)
    outcome = Outcome.of(
        table[target][eligible], settings.positive, settings.outcome, codes.get(target, ()), settings.negative
    )
    flow = Flow(table, outcome.read(table[target], eligible), met)

    reserved = {target, named_id or target}
    offered, kinds = offered_columns(flow.table, settings, reserved), kinds_of(flow.table, reserved)
    described = Described.of(flow.table[describing(kinds) or offered])
    identity = identify(flow.table, kinds, described, flow.y, named_id)
    kinds |= dict.fromkeys(identity.identifiers, Kind.IDENTIFIER)
    roles = assign_roles(flow.table, settings, offered, kinds)
    columns = describe(flow.table, settings, roles)
    if not columns:
        raise DiariskError("No column is left to predict from. Name some with data.predictors=[...].")
    values = np.column_stack([read_strictly(column, flow.table[column.name]) for column in columns])
    findings = [*roles.findings, *identity.findings]
    for column, read in zip(columns, values.T, strict=True):
        findings += set_aside(column, read)

    patients = find_patients(described, identity, roles.predictors, flow.y, settings.repeats)
    needed = (find(required, roles.predictors, "model.by"),) if required else ()
    varying = _varying(values)
    checked = varying if settings.complete_cases else np.isin(roles.predictors, needed)
    keep = np.ones(len(values), dtype=bool)
    for rows, reason in (
        (np.isnan(values[:, varying]).all(axis=1) & _has_two_values(values).any(), "no predictor values"),
        (patients.copies, "copy of an earlier row"),
        (
            np.isnan(values[:, checked]).any(axis=1),
            f"{'a predictor' if settings.complete_cases else required} is missing",
        ),
    ):
        flow.exclude(rows[keep], reason)
        keep &= ~rows

    y, groups, values = flow.y.astype(int), pd.factorize(patients.groups[keep])[0], values[keep]
    for j, column in enumerate(columns):
        if column.levels and not np.isnan(values[:, j]).all():
            cells = flow.table[column.name]
            columns[j] = column.with_levels(cells).with_rare_pooled(cells, groups)
            values[:, j] = columns[j].read(cells)
    columns, values, remarks = _without_constants(columns, values)
    seen = tuple(column.having_seen(read) for column, read in zip(columns, values.T, strict=True))
    fewest = max(1, ceil(np.median((~np.isnan(values)).sum(axis=1)) / 3))
    return Cohort(
        settings=settings,
        schema=Schema(seen, outcome, identity.column, needed, fewest),
        table=flow.table,
        sample=Sample(values, y, groups, tuple(column.feature for column in columns)),
        positions=flow.positions,
        ids=None if identity.ids is None else identity.ids[keep],
        exclusions=flow.exclusions,
        findings=[*findings, *remarks, *patients.findings],
        leaky=patients.leaky,
        patients_hash=content_hash(described.row_prints[keep], y),
        data_hash=content_hash(cell_prints(columns, values).sum(axis=1), y, groups),
    )


def _without_constants(columns: list[Column], values: Array) -> tuple[list[Column], Array, list[Finding]]:
    varying, findings = _varying(values), []
    if constant := [column.name for column, varies in zip(columns, varying, strict=True) if not varies]:
        message = f"Left out, as they are empty or the same in every row: {listing(constant)}."
        findings.append(Finding("constant-column", tuple(constant), message, "None is needed."))
    if not varying.any():
        raise DiariskError(f"No predictor varies between rows ({listing(constant)}). Check the export.")
    columns = list(compress(columns, varying))
    if pooled := [column.name for column in columns if column.rare]:
        message = f"Levels of under {FEWEST_PER_LEVEL} patients are merged as {RARE} in: {listing(pooled)}."
        findings.append(Finding("rare-levels", tuple(pooled), message, "None is needed."))
    return columns, values[:, varying], findings


def content_hash(*arrays: Array) -> str:
    return sha256(b"".join(array.astype("<u8").tobytes() for array in arrays)).hexdigest()[:32]


def _varying(values: Array) -> Array:
    """Columns with two values, or with one value and gaps: a box that is ticked or left blank."""
    gaps = np.isnan(values)
    return np.asarray(_has_two_values(values) | (gaps.any(axis=0) & ~gaps.all(axis=0)))


def _has_two_values(values: Array) -> Array:
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))
