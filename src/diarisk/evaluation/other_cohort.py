"""Another cohort as a frozen model reads it, with the rows that it may be judged on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.audit.audit import FEWEST_PER_CLASS
from diarisk.data.cohort.cohort import content_hash, weighting_prints
from diarisk.data.cohort.enrolment import enrol
from diarisk.data.cohort.flow import Exclusion, Flow
from diarisk.data.cohort.patients import Patients, find_patients
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.cohort.weighted_by import as_remembered, weighting_of
from diarisk.data.findings import Finding, raise_first_stop
from diarisk.data.headers import missing_codes
from diarisk.data.names import find, heading
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Conformed, Schema
from diarisk.data.translation import translated
from diarisk.data.weighting import Weighting
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.overlap import Overlap, Recorded, overlap
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels, subgroup_labels
from diarisk.evaluation.weighing import judging_weights


@dataclass(frozen=True, eq=False)
class OtherCohort:
    """Every eligible row that has an outcome, with its risk. `recorded` are its values for fingerprints."""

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
    recorded: Array
    ids: Array | None

    @property
    def unfit(self) -> dict[str, Array]:
        """The rows that the model cannot be judged on, by the reason."""
        return {
            "seen in training": self.overlap.seen,
            "copy of an earlier row": self.patients.copies,
            "could not be scored": ~self.rows.usable,
        }

    @property
    def judged(self) -> Array:
        return np.asarray(~np.any(list(self.unfit.values()), axis=0))

    @property
    def how(self) -> str:
        """How it judges a model, with what has to stand beside its figures wherever they are quoted."""
        settings, codes = self.settings, {finding.code for finding in self.findings}
        unchecked = {"overlap": not self.overlap.checked, "eligibility": "eligibility-not-checked" in codes}
        unscored = float(np.mean(~self.rows.usable))
        caveats = [
            *(f"only {condition}" for condition in (*settings.sample, *settings.where)),
            *([f"at a prevalence of {settings.prevalence:g}"] if settings.prevalence else []),
            *(f"{what} not checked" for what, holds in unchecked.items() if holds),
            *["without all its weights"] * ("weighting-not-found" in codes),
            *[f"{unscored:.0%} got no risk"] * (unscored > 0.05),
        ]
        return ", ".join(["external", *caveats])

    def exclusions(self, unfit: Mapping[str, Array]) -> list[Exclusion]:
        exclusions, kept = list(self.flow.exclusions), np.ones(len(self.sample), dtype=bool)
        for reason, rows in unfit.items():
            if (rows & kept).any():
                exclusions.append(Exclusion.because(reason, self.sample.ending[rows & kept]))
            kept &= ~rows
        return exclusions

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


def other_cohort(
    table: pd.DataFrame,
    settings: DataSettings,
    schema: Schema,
    risks: Callable[[Conformed], Array],
    evidence: Evidence | None,
) -> OtherCohort:
    ours = translated(table, schema, settings)
    table, settings = ours.checked(), ours.settings
    target = find(settings.target or schema.outcome.name, table.columns, "the outcome; name it with --target")
    codes = {heading(name): given for name, given in missing_codes(table, settings).items()}
    outcome = schema.outcome
    outcome = replace(outcome, missing_codes=(*outcome.missing_codes, *codes.get(heading(target), ())))
    codes |= {heading(column.name): column.missing_codes for column in schema.columns}
    codes[heading(target)] = outcome.missing_codes
    by_name = {name: codes[heading(name)] for name in table.columns if codes.get(heading(name))}
    present = {heading(name): name for name in table.columns}
    named = find(settings.id, table.columns, "--id") if settings.id else present.get(heading(schema.id or ""))
    relabelled = settings.positive is not None or settings.negative is not None
    as_trained = not relabelled and heading(target) == heading(outcome.name)
    settings, findings = as_remembered(settings, schema.weighting, table.columns)
    weighting = weighting_of(settings, table.columns)
    enrolled = enrol(
        table,
        settings,
        weighting,
        target,
        named,
        by_name,
        outcome if as_trained else None,
        schema.eligibility,
    )
    raise_first_stop(enrolled.findings)
    flow, identity = enrolled.flow, enrolled.identity
    rows = schema.conform(flow.table)
    patients = find_patients(enrolled.described, identity, schema.names, flow.y, "once")
    recorded = Recorded.of(schema, rows.values, ours.converted)
    shared = overlap(schema, recorded, identity.ids, patients.groups, evidence)
    sample = enrolled.sample(rows.values, tuple(column.feature for column in schema.columns), patients.groups)
    findings += [*ours.findings, *enrolled.findings, *patients.findings]
    return OtherCohort(
        settings=settings,
        schema=schema,
        flow=flow,
        patients=patients,
        rows=rows,
        sample=sample,
        weighting=weighting,
        risk=risks(rows),
        overlap=shared,
        findings=findings,
        recorded=recorded.values,
        ids=identity.ids,
    )
