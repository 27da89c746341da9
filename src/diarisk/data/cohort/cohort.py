"""From a table and its settings to the patients of a study."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.enrolment import enrol
from diarisk.data.cohort.flow import Exclusion
from diarisk.data.cohort.odd_values import set_aside
from diarisk.data.cohort.patients import find_patients
from diarisk.data.cohort.predictors import Predictors, has_two_values, read_training_values, varying
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.cohort.roles import (
    assign_roles,
    describe,
    missing_codes,
    offered_columns,
)
from diarisk.data.findings import Finding
from diarisk.data.names import find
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
    offered = offered_columns(table, settings, {target, named_id or target})
    enrolled = enrol(table, settings, target, named_id, missing_codes(table, settings))
    flow, described, identity = enrolled.flow, enrolled.described, enrolled.identity
    roles = assign_roles(flow.table, settings, offered, enrolled.kinds)
    columns = describe(flow.table, settings, roles)
    values = read_training_values(columns, flow.table)
    findings = [*roles.findings, *identity.findings]
    for column, read in zip(columns, values.T, strict=True):
        findings += set_aside(column, read)

    patients = find_patients(described, identity, roles.predictors, flow.y, settings.repeats)
    needed = (find(required, roles.predictors, "model.by"),) if required else ()
    varies = varying(values)
    checked = varies if settings.complete_cases else np.isin(roles.predictors, needed)
    keep = np.ones(len(values), dtype=bool)
    for rows, reason in (
        (np.isnan(values[:, varies]).all(axis=1) & has_two_values(values).any(), "no predictor values"),
        (patients.copies, "copy of an earlier row"),
        (
            np.isnan(values[:, checked]).any(axis=1),
            f"{'a predictor' if settings.complete_cases else required} is missing",
        ),
    ):
        flow.exclude(np.asarray(rows)[keep], reason)
        keep &= ~rows

    y, groups = flow.y.astype(int), pd.factorize(patients.groups[keep])[0]
    predictors = Predictors.settled(columns, values[keep], flow.table, groups)
    return Cohort(
        settings=settings,
        schema=Schema(
            predictors.columns, enrolled.outcome, identity.column, needed, predictors.fewest_values
        ),
        table=flow.table,
        sample=predictors.sample(y, groups),
        positions=flow.positions,
        ids=None if identity.ids is None else identity.ids[keep],
        exclusions=flow.exclusions,
        findings=[*findings, *predictors.findings, *patients.findings],
        leaky=patients.leaky,
        patients_hash=content_hash(described.row_prints[keep], y),
        data_hash=content_hash(cell_prints(predictors.columns, predictors.values).sum(axis=1), y, groups),
    )


def content_hash(*arrays: Array) -> str:
    return sha256(b"".join(array.astype("<u8").tobytes() for array in arrays)).hexdigest()[:32]
