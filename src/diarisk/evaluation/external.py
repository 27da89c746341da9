"""Judging a frozen model on another cohort, without being fooled by rows that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.audit import FEWEST_PER_CLASS
from diarisk.data.cells import find, heading
from diarisk.data.cohort import content_hash
from diarisk.data.findings import Finding
from diarisk.data.flow import Exclusion, Flow
from diarisk.data.outcome import Outcome
from diarisk.data.patients import Patients, find_patients, id_column, patient_ids
from diarisk.data.repeats import cell_prints
from diarisk.data.roles import describing, kinds_of, missing_codes
from diarisk.data.sample import Array
from diarisk.data.schema import Conformed, Schema
from diarisk.errors import counted, listing
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.evaluation import Evaluation, evaluate
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.shift import LARGE_SHIFT, shifts
from diarisk.evaluation.significance import Estimate, wilson
from diarisk.evaluation.subgroups import subgroup_labels


@dataclass(frozen=True, eq=False)
class Overlap:
    """`seen` marks the rows that the model cannot be judged on. `matching` is None if nothing was checked."""

    matching: int | None
    seen: Array
    words: str


@dataclass(frozen=True, eq=False)
class OtherCohort:
    """Every row that has an outcome, with its risk."""

    settings: DataSettings
    schema: Schema
    flow: Flow
    patients: Patients
    rows: Conformed
    risk: Array
    overlap: Overlap

    @property
    def data_hash(self) -> str:
        return content_hash(cell_prints(self.schema.columns, self.rows.values).sum(axis=1), self.flow.y)

    def predictions(self, chosen: Array, threshold: float, prevalence: float | None) -> Predictions:
        y = self.flow.y[chosen].astype(int)
        return Predictions.of(y, self.risk[chosen], threshold, self.patients.groups[chosen], prevalence)

    def enough(self, chosen: Array) -> bool:
        groups, y = self.patients.groups, self.flow.y
        return min(len(np.unique(groups[chosen & (y == label)])) for label in (0, 1)) >= FEWEST_PER_CLASS


@dataclass(frozen=True, eq=False)
class External:
    """`evaluation` is on the unseen rows, and None if they are too few. `contaminated` is on all rows."""

    dataset: str
    rows: int
    events: int
    exclusions: list[Exclusion]
    findings: list[Finding]
    overlap: str
    matching: int | None
    unscored: int
    evaluation: Evaluation | None
    contaminated: Metrics | None
    sensitivity_with_unscored: Estimate
    shifts: pd.DataFrame

    @property
    def columns(self) -> dict[str, Metrics]:
        honest = (
            {"Unseen rows" if self.contaminated else "This cohort": self.evaluation.metrics}
            if self.evaluation
            else {}
        )
        return honest | ({"All rows (contaminated)": self.contaminated} if self.contaminated else {})


def other_cohort(
    table: pd.DataFrame,
    settings: DataSettings,
    schema: Schema,
    risks: Callable[[Conformed], Array],
    evidence: Evidence | None,
) -> OtherCohort:
    target = find(settings.target or schema.outcome.name, table.columns, "the outcome; name it with --target")
    outcome = schema.outcome
    if settings.target or settings.positive is not None:
        known = heading(target) == heading(outcome.name) and settings.positive is None
        codes = missing_codes(table, settings).get(target, ())
        outcome = outcome if known else Outcome.of(table[target], settings.positive, outcome.meaning, codes)
    flow = Flow(table, outcome.read(table[target]), settings.where)
    rows = schema.conform(flow.table)

    present = {heading(name): name for name in table.columns}
    named = find(settings.id, table.columns, "--id") if settings.id else present.get(heading(schema.id or ""))
    kinds = kinds_of(flow.table, {target, named or target})
    ids = patient_ids(flow.table[name]) if (name := named or id_column(kinds)) else None
    patients = find_patients(flow.table[describing(kinds) or [target]], flow.y, ids, "once")
    return OtherCohort(
        settings, schema, flow, patients, rows, risks(rows), _overlap(schema, rows, ids, patients, evidence)
    )


def _overlap(
    schema: Schema, rows: Conformed, ids: Array | None, patients: Patients, evidence: Evidence | None
) -> Overlap:
    total = len(rows.values)
    if evidence is None:
        return Overlap(
            None,
            np.zeros(total, dtype=bool),
            "Overlap with training: not checked, as the training run's fingerprints are not in this store.",
        )
    matches = evidence.rows_seen(schema, rows.values)
    shared = np.zeros(total, dtype=bool) if ids is None else evidence.ids_seen(ids)
    seen = np.isin(patients.groups, patients.groups[shared | (matches.rows & matches.beyond_chance)])
    if matches.beyond_chance:
        words = (
            f"{matches.count:,} of {total:,} rows were seen in training; chance explains about "
            f"{matches.expected:,.0f}."
        )
    else:
        words = (
            f"{matches.count:,} of {total:,} rows match a training "
            f"row{', which chance explains' * bool(matches.count)}."
        )
    return Overlap(
        matches.count,
        seen,
        words + f" {counted(shared.sum(), 'row')} have the id of a training patient." * bool(shared.any()),
    )


def validate_externally(
    dataset: str, cohort: OtherCohort, threshold: float, prevalence: float | None
) -> External:
    overlap, usable, copies = cohort.overlap, cohort.rows.usable, cohort.patients.copies
    flow, y, exclusions = cohort.flow, cohort.flow.y, list(cohort.flow.exclusions)
    kept = np.ones(len(y), dtype=bool)
    for rows, reason in (
        (overlap.seen, "seen in training"),
        (copies, "copy of an earlier row"),
        (~usable, "could not be scored"),
    ):
        exclusions += [Exclusion.of(reason, y[rows & kept])] if (rows & kept).any() else []
        kept &= ~rows
    unscored = ~usable & ~overlap.seen & ~copies
    moved = shifts(cohort.schema.columns, cohort.rows.values)
    evaluation = None
    if cohort.enough(kept):
        labels = subgroup_labels(flow.table[kept], cohort.settings)
        evaluation = evaluate({"model": [cohort.predictions(kept, threshold, prevalence)]}, labels)
    leaked = overlap.seen.any() and cohort.enough(usable)
    return External(
        dataset=dataset,
        rows=int(kept.sum()),
        events=int(y[kept].sum()),
        exclusions=exclusions,
        findings=[*_findings(cohort, kept, moved), *cohort.patients.findings],
        overlap=overlap.words,
        matching=overlap.matching,
        unscored=int((~usable).sum()),
        evaluation=evaluation,
        contaminated=estimate([cohort.predictions(usable, threshold, prevalence)]) if leaked else None,
        sensitivity_with_unscored=wilson(
            float(y[kept & (cohort.risk >= threshold)].sum()), float(y[kept | unscored].sum())
        ),
        shifts=moved,
    )


def _findings(cohort: OtherCohort, kept: Array, moved: pd.DataFrame) -> list[Finding]:
    overlap, usable, findings = cohort.overlap, cohort.rows.usable, []
    if overlap.matching is None:
        findings.append(
            Finding("overlap-not-checked", (), overlap.words, "Validate where the model was trained.")
        )
    if overlap.seen.any():
        findings.append(
            Finding("seen-in-training", (), overlap.words, "Quote only the figures on unseen rows.")
        )
    if not cohort.enough(kept):
        message = (
            f"The {counted(kept.sum(), 'row')} left, {cohort.flow.y[kept].sum():.0f} with diabetes, are too "
            "few to judge by."
        )
        findings.append(
            Finding(
                "too-few-to-judge",
                (),
                message,
                f"It takes {FEWEST_PER_CLASS} unseen patients of each outcome.",
            )
        )
    if not usable.all():
        commonest = pd.Series(cohort.rows.notes[~usable]).mode()[0]
        message = f"{counted((~usable).sum(), 'row')} could not be scored. Most often: {commonest}"
        findings.append(Finding("unscored-rows", (), message, "`diarisk predict` gives the reason for each."))
    if names := moved.predictor[moved["shift"].abs() > LARGE_SHIFT].tolist():
        message = f"These lie far from where they lay in training: {listing(names)}."
        findings.append(
            Finding("shifted-predictor", tuple(names), message, "Check their units, and who was enrolled.")
        )
    return findings
