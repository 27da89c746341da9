"""What the commands print about studies and the registry."""

import math
from itertools import groupby
from pathlib import Path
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
from diarisk.data.weighting import within
from diarisk.errors import counted, listing
from diarisk.estimate import Estimate

if TYPE_CHECKING:
    from diarisk.data.schema import Schema
    from diarisk.workflows.audit import Audited
    from diarisk.workflows.compare import Entry
    from diarisk.workflows.grid import Job
    from diarisk.workflows.predict import Scored
    from diarisk.workflows.promote import Decision
    from diarisk.workflows.study import Study
    from diarisk.workflows.sweep import Sweep

_RANKED = ("log_loss", "auroc", "net_benefit")


def _cohort(name: str, schema: Schema, results: dict[str, Any]) -> None:
    outcome = schema.outcome
    disease = f"{outcome.name} = {listing(outcome.positive)}, against {listing(outcome.negative)}"
    cases = f"with diabetes{within(schema.weighting.horizon)}"
    print(f"{name}: {counted(results['rows'], 'row')}, {results['events']:,} {cases} ({disease}).")
    print_weighting(schema.weighting, results["flow"])
    print(f"Predictors: {listing(schema.names, 30)}.")
    print_exclusions([Exclusion(**left) for left in results["exclusions"]], schema.weighting)


def audit(audited: Audited, out: Path) -> None:
    _cohort(audited.name, audited.cohort.schema, audited.as_json())
    print_findings(audited.findings)
    print(f"{counted(len(audited.findings), 'finding')}. Results: {out / 'results.json'}")


def study(done: Study) -> None:
    card = done.model.card
    _cohort(card.name, done.model.schema, done.results)
    print_findings(done.findings)
    print_metrics({f"{'LEAKY ' * card.leaky}{card.validation} (95% interval)": done.metrics})
    for name, auroc in done.results["auroc_within"].items():
        print(f"AUROC within {name}: {Estimate(**auroc)}, against {done.metrics['auroc'].value:.3f} pooled.")
    print_pooled(done.results)
    print(
        "Log loss of the learners: "
        + ", ".join(f"{name} {metrics['log_loss'].value:.3f}" for name, metrics in done.learners.items())
        + "."
    )
    print(f"It flags a risk of {done.threshold:.1%} or more. Its risks hold {card.setting}.")
    print(f"Registered {done.version} as {card.name}@challenger.\nReport: {done.out / 'report.html'}")


def sweep(done: Sweep) -> None:
    print(f"Trials: {done.complete} complete, {done.failed} failed.")
    print(
        "Best: "
        + " ".join(
            f"{key}={f'{value:.4g}' if isinstance(value, float) else value}"
            for key, value in done.best.items()
        )
    )
    if done.study:
        print("The figures below are corrected for picking the best of the trials.")
        study(done.study)
        print(f"To train the winner again: diarisk train experiment={done.study.out / 'config.yaml'}")
    elif done.winner:
        print(f"This sweep has finished, and registered {done.winner}. Raise sweep.trials to go on.")
    else:
        print("Trials are still running elsewhere. The last machine to finish registers the winner.")


def leaderboard(jobs: list[Job], out: Path) -> None:
    for (dataset, _), same in groupby(jobs, lambda job: (job.dataset, job.patients_hash)):
        rows = (
            [label_of(job.outcome.model), job.label, f"{job.log_loss}", f"{job.outcome.metrics['auroc']}"]
            for job in same
            if not isinstance(job.outcome, str)
        )
        print_table([dataset, "", "Log loss", "AUROC"], rows)
    for job in jobs:
        if isinstance(job.outcome, str):
            print(f"Failed: {job.label}: {job.outcome}")
    print(f"@challenger is the last version of each name, not the best. Reports: {out}")


def rankings(tables: list[list[Entry]]) -> None:
    for best, *others in tables:
        rows = (
            [
                label_of(one.model),
                f"{one.log_loss}",
                f"{one.model.card.metrics['auroc']}",
                f"{one.model.threshold:.1%}",
            ]
            for one in (best, *others)
        )
        print_table([f"{best.model.card.rows:,} rows", "Log loss", "AUROC", "Threshold"], rows)
        paired = [(label_of(one.model), one.against_best) for one in others if one.against_best]
        if paired:
            header = [
                f"Minus {best.model.label}",
                "Log loss",
                "AUROC",
                f"Net benefit at {best.model.threshold:.1%}",
                "DeLong p",
            ]
            print_table(
                header,
                (
                    [
                        label,
                        *(f"{pair.difference[name]:+.4f}" for name in _RANKED),
                        "–" if math.isnan(pair.delong_p) else f"{pair.delong_p:.3g}",
                    ]
                    for label, pair in paired
                ),
            )
        if best.evidence is None:
            print(
                f"The out-of-fold risks of {best.model.label} are not in this store, so it cannot be paired."
            )
    if len(tables) > 1:
        print(
            "Models in different tables were not validated on the same patients: no paired figure "
            "can be given."
        )


def decision(made: Decision) -> None:
    if made.checks:
        print_table(
            ["", "Check", "Found", "Needed"],
            (["pass" if one.passed else "FAIL", one.name, one.found, one.needed] for one in made.checks),
        )
    print(made.summary)


def scored(done: Scored, out: Path | None) -> str:
    table, unscored = done.table, int(done.table.risk.isna().sum())
    lines = [
        f"{label_of(done.model)} scored {len(table) - unscored:,} of {counted(len(table), 'row')}, and "
        f"flagged {table.flagged.sum():,} at {done.model.threshold:.1%} or more."
    ]
    lines += [f"{counted(unscored, 'row')} could not be scored: the note column says why."] * bool(unscored)
    if table.note.str.startswith("Not eligible").any():
        lines.append("If a condition only chose the model's sample, --waive COLUMN lifts it.")
    lines += [finding.message for finding in done.findings]
    lines += ["The contributions are approximate (sampled)."] * done.approximate
    return "\n".join([*lines, *(f"Wrote {path}" for path in (out, done.figures) if path)])


def reproduction(summary: dict[str, Any], out: Path) -> None:
    for one in summary["studies"].values():
        print(one["title"])
        rows = (
            [row["patients"], row["model"], row["protocol"] + " (LEAKY)" * row["leaky"]]
            + [
                f"{row['metrics'][name]['value']:.3f}" if name in row["metrics"] else "–"
                for name in ("accuracy", "auroc")
            ]
            for row in one["rows"]
        )
        print_table(["Patients", "Model", "Protocol", "Accuracy", "AUROC"], rows)
        print("".join(f"{fact}\n" for fact in one["facts"]))
    print("".join(f"Skipped: {skip}\n" for skip in summary["skipped"]) + f"Page: {out / 'reproduction.html'}")
