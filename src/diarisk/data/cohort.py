"""From a table and its settings to the patients of a study."""

from dataclasses import dataclass
from hashlib import sha256
from math import ceil

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.column import Column
from diarisk.data.conditions import rows_meeting
from diarisk.data.findings import Finding
from diarisk.data.flow import Exclusion, Flow
from diarisk.data.layout import with_clean_names
from diarisk.data.names import find
from diarisk.data.outcome import Outcome
from diarisk.data.patients import find_patients, has_repeats, id_column, patient_ids
from diarisk.data.repeats import cell_prints
from diarisk.data.roles import assign_roles, describe, missing_codes, read_strictly
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Schema
from diarisk.errors import DiariskError, counted, listing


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

    roles = assign_roles(flow.table, settings, {target, named_id or target})
    columns = describe(flow.table, settings, roles)
    if not columns:
        raise DiariskError("No column is left to predict from. Name some with data.predictors=[...].")
    values = np.column_stack([read_strictly(column, flow.table[column.name]) for column in columns])
    findings = [*roles.findings, *_blank_out_of_range(columns, values)]

    id_name = named_id or id_column(flow.table, roles.kinds)
    ids = patient_ids(flow.table[id_name]) if id_name else None
    if ids is not None and not named_id and has_repeats(ids):
        message = f"{id_name} looks like a patient id and repeats, so rows that share it are kept together."
        findings.append(Finding("undeclared-patient-id", (str(id_name),), message, f"Set data.id={id_name}."))
    patients = find_patients(flow.table[roles.describing or roles.predictors], flow.y, ids, settings.repeats)
    keep = ~patients.copies
    flow.exclude(patients.copies, "copy of an earlier row")
    needed = (find(required, roles.predictors, "model.by"),) if required else ()
    checked = _varying(values) if settings.complete_cases else np.isin(roles.predictors, needed)
    incomplete = np.isnan(values[:, checked]).any(axis=1)
    flow.exclude(incomplete[keep], f"{'a predictor' if settings.complete_cases else required} is missing")
    keep &= ~incomplete

    varying = _varying(values[keep])
    if constant := [column.name for column, varies in zip(columns, varying, strict=True) if not varies]:
        message = f"Left out, as they are empty or the same in every row: {listing(constant)}."
        findings.append(Finding("constant-column", tuple(constant), message, "None is needed."))
    if not varying.any():
        raise DiariskError(f"No predictor varies between rows ({listing(constant)}). Check the export.")
    columns = [column for column, varies in zip(columns, varying, strict=True) if varies]
    columns = [column.with_levels(flow.table[column.name]) if column.levels else column for column in columns]
    values = values[keep][:, varying]
    for j, column in enumerate(columns):
        if column.levels:
            values[:, j] = column.read(flow.table[column.name])

    y, groups = flow.y.astype(int), pd.factorize(patients.groups[keep])[0]
    seen = tuple(column.having_seen(read) for column, read in zip(columns, values.T, strict=True))
    fewest = max(1, ceil(np.median((~np.isnan(values)).sum(axis=1)) / 3))
    return Cohort(
        settings=settings,
        schema=Schema(seen, outcome, id_name, needed, fewest),
        table=flow.table,
        sample=Sample(values, y, groups, tuple(column.feature for column in columns)),
        positions=flow.positions,
        ids=None if ids is None else ids[keep],
        exclusions=flow.exclusions,
        findings=findings + patients.findings,
        leaky=patients.leaky,
        patients_hash=content_hash(patients.prints[keep], y),
        data_hash=content_hash(cell_prints(columns, values).sum(axis=1), y, groups),
    )


def content_hash(*arrays: Array) -> str:
    return sha256(b"".join(array.astype("<u8").tobytes() for array in arrays)).hexdigest()[:32]


def _varying(values: Array) -> Array:
    """Columns with two values, or with one value and gaps: a box that is ticked or left blank."""
    gaps = np.isnan(values)
    return np.asarray(
        (np.fmax.reduce(values) > np.fmin.reduce(values)) | (gaps.any(axis=0) & ~gaps.all(axis=0))
    )


def _blank_out_of_range(columns: list[Column], values: Array) -> list[Finding]:
    findings = []
    for column, read in zip(columns, values.T, strict=True):
        if column.declared and (outside := (read < column.declared[0]) | (read > column.declared[1])).any():
            read[outside] = np.nan
            message = (
                f"{column.name} has {counted(outside.sum(), 'value')} outside its declared range of "
                f"{column.declared[0]:g} to {column.declared[1]:g}. They count as missing."
            )
            findings.append(
                Finding("out-of-range", (column.name,), message, "Correct them, or widen the range.")
            )
    return findings
