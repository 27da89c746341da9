"""`diarisk train`: a study, its report and a registered version."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diarisk import progress
from diarisk.config.compose import as_dict, as_yaml
from diarisk.config.settings import Settings
from diarisk.data.reading.sources import dataset_name
from diarisk.data.weighting import in_years, within
from diarisk.estimate import metrics_json
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.significance import wilson
from diarisk.evaluation.subgroups import Labels
from diarisk.evaluation.usual import describing, usual_in
from diarisk.files import write_json, write_text
from diarisk.models.thresholds import Sensitivity
from diarisk.report import style, weighing
from diarisk.report.baseline import baseline
from diarisk.report.pages import judged, page
from diarisk.scoring.card import Card
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.model_format import LIBRARIES
from diarisk.tracking.registry import register
from diarisk.tracking.runs import Run, create_run, running, settle_killed_runs
from diarisk.tracking.store import Store, open_store
from diarisk.workflows.audit import Audited, read_and_audit
from diarisk.workflows.building import build_model, build_recipe, method_in_words
from diarisk.workflows.compute import warming_up, workers
from diarisk.workflows.outputs import comparison_json, evaluation_json, output_folder, published
from diarisk.workflows.study import Analysis, Study, analyse


def train(settings: Settings, table: pd.DataFrame | None = None) -> Study:
    build_model(settings)  # a mistake in the config should show before the data is read
    audited = read_and_audit(settings, table)
    out = output_folder(settings.out, audited.name, "train")
    audited.require_clear(out, settings.replace)
    with workers(settings.compute):
        with warming_up():
            store = tidied_store()
        return train_audited(store, settings, audited, out)


def tidied_store() -> Store:
    settle_killed_runs(store := open_store())
    return store


def train_audited(
    store: Store,
    settings: Settings,
    audited: Audited,
    out: Path,
    beaten: Sequence[Predictions] = (),
    parent: str | None = None,
) -> Study:
    with running(begin(store, settings, audited, "train", parent)) as run:
        return record(run, settings, audited, analyse(settings, audited, beaten), out)


def begin(store: Store, settings: Settings, audited: Audited, kind: str, parent: str | None = None) -> Run:
    """A new run that knows its config and its data."""
    run = create_run(
        store,
        f"{audited.name} {settings.method or settings.model.name}{' (leaky)' * audited.cohort.leaky}",
        kind,
        parent,
    )
    run.log(
        {key: value for key, value in as_dict(settings).items() if key not in ("score", "out", "replace")}
    )
    run.log_cohort(dataset_name(settings.data), audited.cohort)
    return run


def record(run: Run, settings: Settings, audited: Audited, analysis: Analysis, out: Path) -> Study:
    evaluation = analysis.evaluation
    fit, card = analysis.fit, _card(run, settings, audited, analysis)
    schema, sample = audited.cohort.schema, audited.cohort.sample
    schema = describing(schema, sample.values, sample.y, card.prevalence) if card.prevalence else schema
    predictor = Predictor(schema, fit.model, fit.threshold, analysis.background, card)
    results = _results(run, audited, analysis)

    def announce(label: str) -> None:
        results["model"] = label
        with published(run, out) as folder:
            write_json(folder / "results.json", results)

    with progress.step("Logging and registering"):
        run.log_metrics(evaluation.metrics)
        run.log(metrics={"threshold": predictor.threshold} | results["confusion"])
        for name, metrics in evaluation.rivals.items():
            run.log(metrics={f"learner/{name}/{key}": estimate.value for key, estimate in metrics.items()})
        run.log_evidence(Evidence.of(audited.cohort, evaluation.candidates))
        with published(run, out) as folder:
            style.save(analysis.pictures, folder / "figures")
            write_text(folder / "config.yaml", as_yaml(settings))
            write_text(folder / "report.html", _report(settings, audited, analysis, predictor))
        label = str(register(run, predictor, announce))
    return Study(
        label, run.id, out, predictor, evaluation.metrics, evaluation.rivals, audited.findings, results
    )


def _card(run: Run, settings: Settings, audited: Audited, analysis: Analysis) -> Card:
    recipe, summary = build_recipe(settings), analysis.fit.summary
    cohort, prevalence = audited.cohort, settings.data.prevalence
    rule, weighting = recipe.threshold, cohort.schema.weighting
    share = float(np.average(cohort.sample.y, weights=analysis.protocol.weights.outcome))
    return Card(
        name=audited.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        run_id=run.id,
        method=method_in_words(settings, recipe, summary, weighting),
        outcome=cohort.schema.outcome.meaning,
        source=settings.data.source,
        where=settings.data.where,
        rows=len(cohort.sample),
        events=cohort.events,
        prevalence=prevalence,
        validation=analysis.protocol.words,
        metrics=analysis.evaluation.metrics,
        threshold_rule=str(rule),
        sensitivity_target=rule.target if isinstance(rule, Sensitivity) else None,
        leaky=cohort.leaky,
        findings=[finding.code for finding in audited.findings],
        holds_rows=summary.holds_rows,
        data_hash=cohort.data_hash,
        versions=versions(),
        horizon=weighting.horizon,
        surveyed=bool(weighting.weight),
        weighted_share=share if weighting.horizon or weighting.weight else None,
        sample=settings.data.sample,
        score_items=settings.data.score_items,
        usual=usual_in(
            cohort.sample, analysis.evaluation.scored, prevalence, cohort.schema, cohort.exclusions
        ),
    )


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("diarisk", *LIBRARIES)} | {"python": platform.python_version()}


def _results(run: Run, audited: Audited, analysis: Analysis) -> dict[str, Any]:
    evaluation, shapley, names = analysis.evaluation, analysis.overview.whole, audited.cohort.schema.names
    return (
        audited.as_json()
        | {
            "run_id": run.id,
            "model": None,
            "threshold": analysis.fit.threshold,
            "validation": analysis.protocol.words,
        }
        | evaluation_json(evaluation)
        | {
            "learners": {name: metrics_json(metrics) for name, metrics in evaluation.rivals.items()},
            "against": {name: comparison_json(paired) for name, paired in evaluation.against.items()},
            "blanks": analysis.blank_costs.to_dict("records"),
            "shap": {names[j]: float(abs(shapley.values[:, j]).mean()) for j in shapley.ranking},
            "shap_exact": shapley.exact,
            "diagnostics": [
                vars(part) | {"table": part.table.to_dict("records")} for part in analysis.diagnostics
            ],
        }
    )


def _report(settings: Settings, audited: Audited, analysis: Analysis, predictor: Predictor) -> str:
    cohort, first = audited.cohort, analysis.evaluation.scored.repeats()[0]
    endings = ["No diabetes", "Diabetes"]
    if horizon := predictor.horizon:
        endings = [
            f"Free of it at {in_years(horizon)}",
            f"Diabetes{within(horizon)}",
            "Died first",
            "Left sooner",
        ]
    groups = {"outcome": Labels(endings, cohort.sample.ending)}
    groups |= {name: labels for name, labels in analysis.labels.items() if len(labels.names) <= 9}
    return page(
        "study",
        **judged(analysis.evaluation, predictor.threshold),
        model=predictor,
        cohort=cohort,
        findings=audited.findings,
        baselines=[
            baseline(name, cohort.schema.columns, cohort.sample, labels) for name, labels in groups.items()
        ],
        accuracy=wilson(int((first.flagged == first.y).sum()), len(first)),
        weighing=weighing.in_judging(cohort.schema.weighting, first, cohort.sample.weight),
        blanks=analysis.blank_costs.to_dict("records"),
        overview=analysis.overview,
        diagnostics=analysis.diagnostics,
        pictures=analysis.pictures,
        resamples=settings.validation.resamples,
    )
