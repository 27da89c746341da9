"""Judging a frozen model on another cohort, without being fooled by rows that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.audit.audit import FEWEST_PER_CLASS
from diarisk.data.cohort.flow import Counts, Exclusion
from diarisk.data.findings import Finding
from diarisk.data.sample import Array
from diarisk.data.weighting import Weighting, within
from diarisk.data.weights import effective_rows
from diarisk.errors import counted
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.evaluation import Evaluation, evaluate
from diarisk.evaluation.other_cohort import OtherCohort
from diarisk.evaluation.scores import Points
from diarisk.evaluation.shift import shift_findings, shifts
from diarisk.evaluation.significance import wilson
from diarisk.evaluation.subgroups import is_site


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


def validate_externally(
    dataset: str, cohort: OtherCohort, threshold: float, points: Sequence[Points] = ()
) -> External:
    """`points` are for the rows that are judged."""
    overlap, usable, sample, kept = cohort.overlap, cohort.rows.usable, cohort.sample, cohort.judged
    unscored = ~usable & ~overlap.seen & ~cohort.patients.copies
    moved = shifts(cohort.schema.columns, cohort.rows.values[kept if kept.any() else ~kept])
    evaluation = None
    if cohort.enough(kept):
        scored, labels = cohort.predictions(kept, threshold), cohort.labels(kept)
        follow_up, sites = sample.rows(kept).follow_up, list(filter(is_site, labels))
        evaluation = evaluate({"model": [scored]}, labels, points, follow_up=follow_up, pool_by=sites)
    leaked = overlap.seen.any() and cohort.enough(usable)
    return External(
        dataset=dataset,
        prevalence=cohort.settings.prevalence,
        weighting=cohort.weighting,
        weight=sample.weight[kept],
        counts=Counts.of(sample.ending[kept]),
        exclusions=cohort.exclusions(cohort.unfit),
        findings=findings_on(cohort, kept),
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


def why_too_few(cohort: OtherCohort, kept: Array) -> str:
    causes = ("seen-in-training", "too-few-to-judge", "unscored-rows")
    words = " ".join(one.message for one in findings_on(cohort, kept) if one.code in causes)
    return f"{words} It takes {FEWEST_PER_CLASS} unseen patients of each outcome."


def findings_on(cohort: OtherCohort, kept: Array) -> list[Finding]:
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
    if kept.any():
        findings += shift_findings(shifts(cohort.schema.columns, cohort.rows.values[kept]))
    return [*findings, *cohort.findings]
