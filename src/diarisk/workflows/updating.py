"""The two ways to make a new version of a frozen model. Neither touches a store or a file."""

from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.cohort.cohort import content_hash, weighting_prints
from diarisk.data.cohort.flow import Counts, Exclusion
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.findings import Finding
from diarisk.errors import DiariskError, unknown
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.external import findings_on
from diarisk.evaluation.head_to_head import HeadToHead, head_to_head
from diarisk.evaluation.other_cohort import OtherCohort
from diarisk.evaluation.usual import describing, row_weights, usual_for, usual_in
from diarisk.models.recalibration import METHODS, Recalibration, Recalibrator
from diarisk.models.thresholds import Fixed, Rule, Sensitivity, Youden
from diarisk.scoring.card import Card
from diarisk.scoring.parts.composite import recalibrated
from diarisk.scoring.predictor import Predictor

OLD, NEW = "old", "updated"
_OF_ORDER = ("auroc", "average_precision")


@dataclass(frozen=True)
class Request:
    """At most one of `threshold` and `sensitivity`. With neither, the model keeps its rule."""

    method: str = "auto"
    threshold: float | None = None
    sensitivity: float | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.threshold is not None and self.sensitivity is not None:
            raise DiariskError("Give a threshold or a sensitivity, not both.")
        for key in ("threshold", "sensitivity"):
            if (share := getattr(self, key)) is not None and not 0 < share < 1:
                raise DiariskError(f"The {key} is {share:g}, but it must lie between 0 and 1, like 0.85.")

    @property
    def fits_nothing(self) -> bool:
        return self.sensitivity is None and self.method in ("auto", "none")

    def rule(self, parent: Predictor) -> Rule:
        if self.threshold is not None:
            return Fixed(self.threshold)
        if target := self.sensitivity or parent.card.sensitivity_target:
            return Sensitivity(target)
        return Youden() if "Youden" in parent.card.threshold_rule else Fixed(parent.threshold)


@dataclass(frozen=True, eq=False)
class Update:
    """`paired` is None if only the threshold moved, as it is then judged on the model's own validation."""

    model: Predictor
    parent: Predictor
    change: Recalibration
    evidence: Evidence
    paired: HeadToHead | None
    counts: Counts
    exclusions: list[Exclusion]
    findings: list[Finding]

    @property
    def before(self) -> Metrics:
        """The parent's figures on the rows that the new version's come from."""
        return self.paired.metrics[OLD] if self.paired else self.parent.card.metrics


def recalibrated_on(
    parent: Predictor, evidence: Evidence | None, cohort: OtherCohort, dataset: str, request: Request
) -> Update:
    rows, rule, settings = cohort.judged, request.rule(parent), cohort.settings
    sample, fitter = cohort.sample.rows(rows), Recalibrator(request.method, rule, settings.prevalence)
    log_odds = parent.model.log_odds(sample.values)
    change, (risk, threshold) = fitter.fit(sample, log_odds), fitter.cross_validated(sample, log_odds)
    old = cohort.predictions(rows, parent.threshold)
    new = replace(old, risk=risk, threshold=threshold).with_benefit_at(threshold)
    counts, weighted = Counts.of(sample.ending), cohort.weighting.horizon or cohort.weighting.weight
    findings, paired = findings_on(cohort, rows), _in_one_order(head_to_head({OLD: old, NEW: new}))
    card = replace(
        _with_rule(parent.card, rule),
        method=f"{parent.card.method} {_in_words(change, dataset)}",
        source=settings.source or dataset,
        sample=[*settings.sample, *settings.where],
        rows=counts.rows,
        events=counts.cases,
        prevalence=settings.prevalence,
        validation="cross-validation of the update",
        metrics=estimate([new]) | {name: paired.metrics[OLD][name] for name in _OF_ORDER},
        findings=[*parent.card.findings, *(one.code for one in findings)],
        data_hash=cohort.data_hash,
        outcome="future" if cohort.weighting.horizon else parent.card.outcome,
        horizon=cohort.weighting.horizon,
        surveyed=bool(cohort.weighting.weight),
        weighted_share=old.prevalence if weighted else None,
        usual=usual_in(sample, new, settings.prevalence, parent.schema, cohort.flow.exclusions),
    )
    schema = describing(parent.schema, cohort.recorded[rows], sample.y, settings.prevalence)
    schema = replace(schema, weighting=cohort.weighting)
    part = recalibrated(parent.model, change.slope, change.intercept)
    evidence = _knowing_both(evidence or Evidence.of_unknown_rows(), cohort)
    return Update(
        model=Predictor(schema, part, change.threshold, parent.background, card),
        parent=parent,
        change=change,
        evidence=replace(evidence, candidates=[new], parent_run=parent.card.run_id, parent_risk=old.risk),
        paired=paired,
        counts=counts,
        exclusions=cohort.exclusions(cohort.unfit),
        findings=findings,
    )


def _in_one_order(paired: HeadToHead) -> HeadToHead:
    """An update keeps the order of patients. Only pooling folds with different lines would change it."""
    metrics = paired.metrics[NEW] | {name: paired.metrics[OLD][name] for name in _OF_ORDER}
    difference = paired.against[NEW].difference | dict.fromkeys(_OF_ORDER, Estimate(0.0, 0.0, 0.0))
    return replace(
        paired,
        metrics=paired.metrics | {NEW: metrics},
        against={NEW: replace(paired.against[NEW], difference=difference, delong_p=np.nan)},
    )


def _knowing_both(evidence: Evidence, cohort: OtherCohort) -> Evidence:
    """With the fingerprints of both cohorts, and the hash of the new one's patients."""
    rows, sample = cohort.judged, cohort.sample.rows(cohort.judged)
    ids = None if cohort.ids is None else cohort.ids[rows]
    prints = cell_prints(cohort.schema.columns, sample.values).sum(axis=1)
    return replace(
        evidence.also_knowing(cohort.schema, cohort.recorded[rows], ids, named=bool(cohort.settings.id)),
        patients_hash=content_hash(cohort.flow.positions[rows], prints, sample.y, *weighting_prints(sample)),
    )


def without_cohort(parent: Predictor, evidence: Evidence, request: Request) -> Update:
    """A threshold that is fixed beforehand can be judged on the risks of the model's own validation."""
    card, threshold = parent.card, request.threshold or parent.threshold
    if request.threshold:
        candidates = [
            replace(one, threshold=np.full(len(one), threshold)).with_benefit_at(threshold)
            for one in evidence.candidates
        ]
        evidence = replace(evidence, candidates=candidates)
        flagged = np.average(candidates[0].flagged, weights=row_weights(candidates[0].y, card.prevalence))
        card = replace(
            _with_rule(card, request.rule(parent)),
            metrics=estimate(candidates),
            usual=replace(usual_for(card), flagged=float(flagged)),
        )
    return Update(
        model=replace(parent, threshold=threshold, card=card),
        parent=parent,
        change=Recalibration("none", 0.0, 1.0, threshold),
        evidence=evidence,
        paired=None,
        counts=Counts(card.events, card.rows - card.events, 0, 0, 0),
        exclusions=[],
        findings=[],
    )


def _with_rule(card: Card, rule: Rule) -> Card:
    return replace(
        card,
        threshold_rule=str(rule).replace("inner cross-validation", "the cohort that it was updated on"),
        sensitivity_target=rule.target if isinstance(rule, Sensitivity) else None,
    )


def _in_words(change: Recalibration, dataset: str) -> str:
    if change.method == "none":
        return f"Its risks were left as they were on {dataset}."
    line = f"{change.slope:.3f} × log-odds {change.intercept:+.3f}"
    return f"It was recalibrated on {dataset}: its log-odds became {line}."
