"""`diarisk train`: a study, its report and a registered version."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk import progress
from diarisk.config.compose import as_dict, as_yaml
from diarisk.config.settings import Settings
from diarisk.data.findings import Finding
from diarisk.data.reading.sources import dataset_name
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.significance import wilson
from diarisk.evaluation.subgroups import Labels
from diarisk.files import write_json, write_text
from diarisk.models.base import Model
from diarisk.models.combiners import Stack
from diarisk.models.thresholds import Sensitivity
from diarisk.predictor import Card, Predictor
from diarisk.report import style
from diarisk.report.baseline import baseline
from diarisk.report.pages import judged, page
from diarisk.tracking.model_format import LIBRARIES
from diarisk.tracking.registry import register
from diarisk.tracking.runs import Run, create_run, running, settle_killed_runs
from diarisk.tracking.store import Store, open_store
from diarisk.workflows.audit import Audited, audited
from diarisk.workflows.building import build_model, method_in_words
from diarisk.workflows.compute import warming_up, workers
from diarisk.workflows.outputs import evaluation_json, metrics_json, output_folder, published
from diarisk.workflows.study import Work, conduct


@dataclass(frozen=True, eq=False)
class Study:
    """A finished study. `version` is a label such as `pima/3`; `results` is what `results.json` holds."""

    version: str
    run_id: str
    out: Path
    model: Predictor = field(repr=False)
    metrics: Metrics = field(repr=False)
    learners: dict[str, Metrics] = field(repr=False)
    findings: list[Finding] = field(repr=False)
    results: dict[str, Any] = field(repr=False)

    @property
    def threshold(self) -> float:
        return self.model.threshold


def train(settings: Settings, table: pd.DataFrame | None = None) -> Study:
    build_model(settings)  # a mistake in the config should show before the data is read
    found = audited(settings, table)
    out = output_folder(settings.out, found.name, "train")
    found.require_clear(out, settings.replace)
    with workers(settings.compute):
        with warming_up():
            store = tidied_store()
            import_module("skops.io")  # needed only at the end, when no other core would have work
        return train_audited(store, settings, found, out)


def tidied_store() -> Store:
    settle_killed_runs(store := open_store())
    return store


def train_audited(
    store: Store,
    settings: Settings,
    found: Audited,
    out: Path,
    beaten: Sequence[Predictions] = (),
    parent: str | None = None,
) -> Study:
    with running(begin(store, settings, found, "train", parent)) as run:
        return record(run, settings, found, conduct(settings, found, beaten), out)


def begin(store: Store, settings: Settings, found: Audited, kind: str, parent: str | None = None) -> Run:
    """A new run that knows its config and its data."""
    run = create_run(
        store,
        f"{found.name} {settings.method or settings.model.name}{' (leaky)' * found.cohort.leaky}",
        kind,
        parent,
    )
    run.log(
        {key: value for key, value in as_dict(settings).items() if key not in ("score", "out", "replace")}
    )
    run.log_cohort(dataset_name(settings.data), found.cohort)
    return run


def record(run: Run, settings: Settings, found: Audited, work: Work, out: Path) -> Study:
    evaluation = work.evaluation
    predictor = Predictor(found.cohort.schema, work.model, work.background, _card(run, settings, found, work))
    results = _results(run, found, work)

    def announce(label: str) -> None:
        results["model"] = label
        with published(run, out) as folder:
            write_json(folder / "results.json", results)

    with progress.step("Logging and registering"):
        run.log_metrics(evaluation.metrics)
        run.log(metrics={"threshold": predictor.threshold} | results["confusion"])
        for name, metrics in evaluation.rivals.items():
            run.log(metrics={f"learner/{name}/{key}": estimate.value for key, estimate in metrics.items()})
        run.log_evidence(Evidence.of(found.cohort, evaluation.candidates))
        with published(run, out) as folder:
            style.save(work.pictures, folder / "figures")
            write_text(folder / "config.yaml", as_yaml(settings))
            write_text(folder / "report.html", _report(settings, found, work, predictor))
        label = str(register(run, predictor, announce))
    return Study(
        label, run.id, out, predictor, evaluation.metrics, evaluation.rivals, found.findings, results
    )


def _card(run: Run, settings: Settings, found: Audited, work: Work) -> Card:
    recipes = list(work.model.recipes().values())
    rule = recipes[0].threshold
    parts: list[Model] = [*recipes[0].learners.values()]
    parts += [one.combine.meta for one in recipes if isinstance(one.combine, Stack)]
    return Card(
        name=found.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        run_id=run.id,
        method=method_in_words(work.model, settings),
        outcome=settings.data.outcome,
        source=settings.data.source,
        where=settings.data.where,
        rows=len(found.cohort.sample),
        events=found.cohort.events,
        prevalence=settings.data.prevalence,
        validation=work.protocol.words,
        metrics=work.evaluation.metrics,
        threshold_rule=str(rule),
        sensitivity_target=rule.target if isinstance(rule, Sensitivity) else None,
        leaky=found.cohort.leaky,
        findings=[finding.code for finding in found.findings],
        holds_rows=any(part.holds_rows for part in parts),
        data_hash=found.cohort.data_hash,
        versions={name: version(name) for name in ("diarisk", *LIBRARIES)}
        | {"python": platform.python_version()},
    )


def _results(run: Run, found: Audited, work: Work) -> dict[str, Any]:
    evaluation, shapley, names = work.evaluation, work.overview.whole, found.cohort.schema.names
    return (
        found.as_json()
        | {
            "run_id": run.id,
            "model": None,
            "threshold": work.model.threshold_,
            "validation": work.protocol.words,
        }
        | evaluation_json(evaluation)
        | {
            "learners": {name: metrics_json(metrics) for name, metrics in evaluation.rivals.items()},
            "against": {
                name: vars(paired) | {"difference": metrics_json(paired.difference)}
                for name, paired in evaluation.against.items()
            },
            "scores": {score.title: metrics_json(score.metrics) for score in evaluation.scores},
            "shap": {names[j]: float(abs(shapley.values[:, j]).mean()) for j in shapley.ranking},
            "shap_exact": shapley.exact,
            "diagnostics": [
                vars(part) | {"table": part.table.to_dict("records")} for part in work.diagnostics
            ],
        }
    )


def _report(settings: Settings, found: Audited, work: Work, predictor: Predictor) -> str:
    cohort, first = found.cohort, work.evaluation.scored.repeats()[0]
    groups = {"outcome": Labels(["No diabetes", "Diabetes"], cohort.sample.y)}
    groups |= {name: labels for name, labels in work.labels.items() if len(labels.names) <= 9}
    return page(
        "study",
        **judged(work.evaluation, predictor.threshold),
        model=predictor,
        cohort=cohort,
        findings=found.findings,
        baselines=[
            baseline(name, cohort.schema.columns, cohort.sample.values, labels)
            for name, labels in groups.items()
        ],
        accuracy=wilson(int((first.flagged == first.y).sum()), len(first)),
        overview=work.overview,
        diagnostics=work.diagnostics,
        pictures=work.pictures,
        resamples=settings.validation.resamples,
    )
