"""What the commands print that take a model to another cohort."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from diarisk.cli.terminal import (
    label_of,
    print_exclusions,
    print_findings,
    print_metrics,
    print_pooled,
    print_table,
    print_weighting,
)
from diarisk.data.cohort.flow import Exclusion
from diarisk.data.weighting import Weighting, within
from diarisk.errors import counted
from diarisk.evaluation.metrics import TITLES

if TYPE_CHECKING:
    from diarisk.evaluation.head_to_head import HeadToHead
    from diarisk.evaluation.scores import ScoreResult
    from diarisk.workflows.compare_on import ComparedOn
    from diarisk.workflows.monitor import Monitored
    from diarisk.workflows.update import Updated
    from diarisk.workflows.validate import Validation


def validation(done: Validation) -> None:
    result = done.result
    print(f"{label_of(done.model)} on {result.dataset}. {result.overlap}")
    print_findings(finding for finding in result.findings if finding.message != result.overlap)
    print_exclusions(result.exclusions, result.weighting)
    if result.prevalence:
        print(f"Rows are weighted to a prevalence of {result.prevalence:.1%}.")
    print(
        f"Left to judge by: {counted(result.counts.rows, 'row')}, {result.counts.cases:,} with "
        f"diabetes{within(result.weighting.horizon)}."
    )
    print_weighting(result.weighting, vars(result.counts))
    if result.columns:
        print_metrics(result.columns)
    print_pooled(done.results)
    _scores(result.evaluation.scores if result.evaluation else [], done.model.label)
    if result.unscored and result.evaluation:
        print(f"With unscored cases counted as missed, sensitivity is {result.sensitivity_with_unscored}.")
    print(f"Report: {done.out / 'report.html'}")


def _scores(scores: Iterable[ScoreResult], label: str) -> None:
    for score in scores:
        print(f"{score.title}: AUROC {score.metrics['auroc']}. {label} minus it: {score.auroc_gain:+.3f}.")


def _flow(results: Mapping[str, Any], weighting: Weighting) -> None:
    print_exclusions([Exclusion(**left) for left in results["exclusions"]], weighting)
    print(
        f"{results['dataset']}: {counted(results['rows'], 'row')}, {results['events']:,} with "
        f"diabetes{within(weighting.horizon)}."
    )
    print_weighting(weighting, results["flow"])


def _paired(paired: HeadToHead) -> None:
    print_metrics(paired.metrics)
    reference = next(iter(paired.metrics))
    print("Net benefit is at the threshold of the first.")
    for label, one in paired.against.items():
        gaps = (
            f"{TITLES[name]} {one.difference[name]:+.4f}" for name in ("log_loss", "auroc", "net_benefit")
        )
        moved = paired.reclassified[label]
        print(f"{label} minus {reference}: {'; '.join(gaps)}.")
        print(
            f"  It newly flags {counted(moved.cases_up, 'case')} and {counted(moved.others_up, 'other')}, "
            f"and no longer flags {moved.cases_down:,} and {moved.others_down:,}."
        )


def comparison(done: ComparedOn) -> None:
    print_findings(done.findings)
    _flow(done.results, done.weighting)
    _paired(done.paired)
    _scores(done.scores, done.results["model"])
    print(f"Report: {done.out / 'report.html'}")


def update(done: Updated) -> None:
    from diarisk.report import prose

    made = done.update
    print_findings(made.findings)
    if made.paired:
        _flow(done.results, made.model.schema.weighting)
        print("The updated model's figures are cross-validated.")
        _paired(made.paired)
    else:
        print("The figures are from the model's own validation.")
        print_metrics({"old": made.before, "updated": made.model.card.metrics})
    print(prose.change(made.change, made.parent.threshold))
    print(
        f"Registered {label_of(made.model)} as {made.model.card.name}@challenger, from {made.parent.label}.\n"
        f"Report: {done.out / 'report.html'}"
    )


def monitoring(done: Monitored) -> None:
    print(f"{label_of(done.model)} on {done.results['dataset']}.")
    print_findings(done.findings)
    for condition, rows in done.left_out.items():
        print(f"Left out: {counted(rows, 'row')} (not {condition}).")
    judged = ("auroc", "observed_over_expected") if any(batch.metrics for batch in done.batches) else ()
    print_table(
        ["Batch", "Rows", "No risk", "Flagged", "Mean risk", *(TITLES[name] for name in judged), "Alarms"],
        (
            [batch.period, f"{batch.rows:,}"]
            + [
                "–" if math.isnan(share) else f"{share:.1%}"
                for share in (batch.refused, batch.flagged, batch.mean_risk)
            ]
            + [f"{batch.metrics[name]:.2f}" if batch.metrics else "–" for name in judged]
            + [str(len(batch.alarms))]
            for batch in done.batches
        ),
    )
    for batch in done.batches:
        for alarm in batch.alarms:
            print(f"alarm [{alarm.kind}] {batch.period}: {alarm}")
    print(f"{counted(len(done.results['alarms']), 'alarm')}. Report: {done.out / 'report.html'}")
