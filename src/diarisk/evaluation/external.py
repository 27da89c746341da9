"""Judging a frozen model on another cohort, without being fooled by rows that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.audit.audit import FEWEST_PER_CLASS
from diarisk.data.cohort.cohort import content_hash, weighting_prints
from diarisk.data.cohort.enrolment import enrol
from diarisk.data.cohort.flow import Counts, Exclusion, Flow
from diarisk.data.cohort.patients import Patients, find_patients
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.cohort.roles import missing_codes
from diarisk.data.cohort.weighted_by import as_remembered, weighting_of
from diarisk.data.column import Column
from diarisk.data.findings import Finding, raise_first_stop
from diarisk.data.names import find, heading
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Conformed, Schema
from diarisk.data.weighting import Weighting, within
from diarisk.data.weights import effective_rows
from diarisk.errors import counted, listing
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.evaluation import Evaluation, evaluate
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.overlap import Overlap, overlap
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.shift import LARGE_SHIFT, shifts
from diarisk.evaluation.significance import wilson
from diarisk.evaluation.subgroups import Labels, subgroup_labels
from diarisk.evaluation.weighing import judging_weights


@dataclass(frozen=True, eq=False)
class OtherCohort:
    """Every row that has an outcome, with its risk."""

    settings: DataSettings
    schema: Schema
    flow: Flow
    patients: Patients
    rows: Conformed
    sample: Sample
    weighting: Weighting
    risk: Array
    overlap: Overlap
    findings: list[Finding]

    @property
    def data_hash(self) -> str:
        prints = cell_prints(self.schema.columns, self.rows.values).sum(axis=1)
        return content_hash(prints, self.sample.y, *weighting_prints(self.sample))

    def labels(self, chosen: Array) -> dict[str, Labels]:
        return subgroup_labels(self.flow.table[chosen], self.settings, self.patients.groups[chosen])

    def predictions(self, chosen: Array, threshold: float) -> Predictions:
        sample = self.sample.rows(chosen)
        weights = judging_weights(
            sample, self.labels(chosen) if sample.follow_up else {}, self.settings.prevalence
        )
        return Predictions.of_sample(sample, weights, self.risk[chosen], threshold)

    def enough(self, chosen: Array) -> bool:
        return self.sample.rows(chosen).rarer_class >= FEWEST_PER_CLASS


@dataclass(frozen=True, eq=False)
class External:
    """`evaluation` is on the unseen rows, and None if they are too few. `contaminated` is on all rows.

    `weight`, which is the survey's, and `counts` are of the unseen rows.
    """

    dataset: str
    prevalence: float | None
    weighting: Weighting
    weight: Array
    counts: Counts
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
    codes = {heading(name): given for name, given in missing_codes(table, settings).items()}
    outcome = _with_codes(schema.outcome, codes.get(heading(target), ()))
    columns = tuple(_with_codes(column, codes.get(heading(column.name), ())) for column in schema.columns)
    codes |= {heading(column.name): column.missing_codes for column in columns}
    codes[heading(target)] = outcome.missing_codes
    by_name = {name: codes[heading(name)] for name in table.columns if codes.get(heading(name))}
    present = {heading(name): name for name in table.columns}
    named = find(settings.id, table.columns, "--id") if settings.id else present.get(heading(schema.id or ""))
    relabelled = settings.positive is not None or settings.negative is not None
    as_trained = not relabelled and heading(target) == heading(outcome.name)
    settings, findings = as_remembered(settings, schema.weighting, table.columns)
    weighting = weighting_of(settings, table.columns)
    enrolled = enrol(table, settings, weighting, target, named, by_name, outcome if as_trained else None)
    raise_first_stop(enrolled.findings)
    flow, identity = enrolled.flow, enrolled.identity
    rows = replace(schema, columns=columns).conform(flow.table)
    predictors = [present[heading(name)] for name in schema.names]
    patients = find_patients(enrolled.described, identity, predictors, flow.y, "once")
    shared = overlap(schema, rows.values, identity.ids, patients.groups, evidence)
    sample = enrolled.sample(rows.values, tuple(column.feature for column in columns), patients.groups)
    findings += [*enrolled.findings, *patients.findings]
    return OtherCohort(
        settings, schema, flow, patients, rows, sample, weighting, risks(rows), shared, findings
    )


def _with_codes[Coded: (Column, Outcome)](part: Coded, codes: tuple[str, ...]) -> Coded:
    """A dataset's own codes for missing count as well as the model's."""
    return replace(part, missing_codes=(*part.missing_codes, *codes))


def validate_externally(dataset: str, cohort: OtherCohort, threshold: float) -> External:
    overlap, usable, copies = cohort.overlap, cohort.rows.usable, cohort.patients.copies
    sample, exclusions = cohort.sample, list(cohort.flow.exclusions)
    kept = np.ones(len(sample), dtype=bool)
    for rows, reason in (
        (overlap.seen, "seen in training"),
        (copies, "copy of an earlier row"),
        (~usable, "could not be scored"),
    ):
        exclusions += [Exclusion.because(reason, sample.ending[rows & kept])] if (rows & kept).any() else []
        kept &= ~rows
    unscored = ~usable & ~overlap.seen & ~copies
    moved = shifts(cohort.schema.columns, cohort.rows.values)
    evaluation = None
    if cohort.enough(kept):
        scored = cohort.predictions(kept, threshold)
        evaluation = evaluate({"model": [scored]}, cohort.labels(kept), follow_up=sample.rows(kept).follow_up)
    leaked = overlap.seen.any() and cohort.enough(usable)
    return External(
        dataset=dataset,
        prevalence=cohort.settings.prevalence,
        weighting=cohort.weighting,
        weight=sample.weight[kept],
        counts=Counts.of(sample.ending[kept]),
        exclusions=exclusions,
        findings=[*_findings(cohort, kept, moved), *cohort.findings],
        overlap=overlap.words,
        matching=overlap.matching,
        unscored=int((~usable).sum()),
        evaluation=evaluation,
        contaminated=estimate([cohort.predictions(usable, threshold)]) if leaked else None,
        sensitivity_with_unscored=_found(cohort, kept | unscored, threshold) if evaluation else wilson(0, 0),
        shifts=moved,
    )


def _found(cohort: OtherCohort, chosen: Array, threshold: float) -> Estimate:
    """The share of cases that are flagged, which a row without a risk is not."""
    scored = cohort.predictions(chosen, threshold)
    cases = scored.where(scored.y == 1)
    worth = effective_rows(cases.weight)
    return wilson(worth * float(np.average(cases.flagged, weights=cases.weight)), worth)


def _findings(cohort: OtherCohort, kept: Array, moved: pd.DataFrame) -> list[Finding]:
    overlap, usable, findings = cohort.overlap, cohort.rows.usable, []
    if not overlap.checked:
        findings.append(
            Finding("overlap-not-checked", (), overlap.words, "Make sure that the cohorts share no patient.")
        )
    if overlap.seen.any():
        findings.append(
            Finding("seen-in-training", (), overlap.words, "Quote only the figures on unseen rows.")
        )
    if not cohort.enough(kept):
        message = (
            f"The {counted(kept.sum(), 'row')} left, {cohort.flow.y[kept].sum()} with "
            f"diabetes{within(cohort.weighting.horizon)}, are too few to judge by."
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
