"""From a table and its settings to the patients of a study."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.enrolment import enrol
from diarisk.data.cohort.flow import Counts, Exclusion
from diarisk.data.cohort.odd_values import set_aside
from diarisk.data.cohort.patients import find_patients
from diarisk.data.cohort.predictors import Predictors, has_two_values, read_training_values, varying
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.cohort.roles import (
    assign_roles,
    condition_columns,
    describe,
    offered_columns,
)
from diarisk.data.cohort.weighted_by import never_predictors, weighting_of
from diarisk.data.findings import Finding
from diarisk.data.headers import missing_codes
from diarisk.data.names import find
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Schema
from diarisk.data.weights import relative
from diarisk.errors import DiariskError, listing


@dataclass(frozen=True, eq=False)
class Cohort:
    """The kept rows: as typed (`table`), as numbers (`sample`), and by place in the source (`positions`).

    `patients_hash` covers the kept source rows and their outcomes, whatever the predictors.
    `data_hash` covers what the model is given. `ever` is the outcome, even if it came after the horizon.
    """

    settings: DataSettings
    schema: Schema
    table: pd.DataFrame
    sample: Sample
    ever: Array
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

    @property
    def counts(self) -> Counts:
        return Counts.of(self.sample.ending)


def build_cohort(table: pd.DataFrame, settings: DataSettings, required: str | None = None) -> Cohort:
    """`required` names a predictor that every row must have, such as the one that picks its model."""
    table = with_clean_names(table)
    if not settings.target:
        raise DiariskError(
            f"Name the outcome column with data.target. The columns: {listing(table.columns, 30)}."
        )
    target = find(settings.target, table.columns, "data.target")
    named_id = find(settings.id, table.columns, "data.id") if settings.id else None
    weighting = weighting_of(settings, table.columns)
    offered = offered_columns(
        table, settings, {target, named_id or target, *never_predictors(weighting, table.columns)}
    )
    enrolled = enrol(table, settings, weighting, target, named_id, missing_codes(table, settings))
    flow, described, identity = enrolled.flow, enrolled.described, enrolled.identity
    roles = assign_roles(flow.table, settings, offered, enrolled.kinds)
    columns = describe(flow.table, settings, roles)
    values = read_training_values(columns, flow.table)
    findings = [*enrolled.findings, *roles.findings, *identity.findings]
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

    y, groups = flow.y, pd.factorize(patients.groups[keep])[0]
    predictors = Predictors.settled(columns, values[keep], flow.table, groups)
    sample = enrolled.sample(predictors.values, predictors.features, groups)
    return Cohort(
        settings=settings,
        schema=Schema(
            predictors.columns,
            enrolled.outcome,
            identity.column,
            needed,
            predictors.fewest_values,
            weighting=weighting,
        ).only_for(settings.where, list(condition_columns(table, settings))),
        table=flow.table,
        sample=sample,
        ever=enrolled.ever[flow.positions].astype(int),
        positions=flow.positions,
        ids=None if identity.ids is None else identity.ids[keep],
        exclusions=flow.exclusions,
        findings=[*findings, *predictors.findings, *patients.findings],
        leaky=patients.leaky,
        patients_hash=content_hash(described.row_prints[keep], y, *weighting_prints(sample)),
        data_hash=content_hash(
            cell_prints(predictors.columns, predictors.values).sum(axis=1),
            y,
            groups,
            *weighting_prints(sample),
        ),
    )


def weighting_prints(sample: Sample) -> list[Array]:
    """Whole numbers for a hash. A cohort with no weights, design or follow-up has none."""
    parts = [relative(sample.weight).view(np.uint64)] if sample.is_weighted else []
    parts += [sample.design.stratum, sample.design.stratum_size] if sample.design else []
    if follow_up := sample.follow_up:
        parts += [follow_up.ending, np.round(1e6 * np.append(follow_up.years, follow_up.horizon))]
    return parts


def content_hash(*arrays: Array) -> str:
    return sha256(b"".join(array.astype("<u8").tobytes() for array in arrays)).hexdigest()[:32]
