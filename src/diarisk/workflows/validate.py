"""`diarisk validate`: a frozen model on another cohort."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk.config.compose import compose, options
from diarisk.config.settings import DataSettings
from diarisk.data.reading.reader import Source
from diarisk.data.reading.sources import dataset_name, read_source
from diarisk.errors import DiariskError, listing
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.external import External, OtherCohort, other_cohort, validate_externally
from diarisk.files import write_json, write_text
from diarisk.report import performance_plots, prose, style, weighing
from diarisk.report.pages import judged, page
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import load
from diarisk.tracking.model_format import is_folder
from diarisk.tracking.runs import Run, create_run, running
from diarisk.tracking.store import Store
from diarisk.workflows.outputs import cohort_json, evaluation_json, metrics_json, output_folder, published
from diarisk.workflows.overwriting import check_folder
from diarisk.workflows.train import tidied_store


@dataclass(frozen=True, eq=False)
class Validation:
    model: Predictor
    result: External
    out: Path


def source_of(source: str, changes: dict[str, Any]) -> tuple[DataSettings, Source]:
    """A file, or the name of a dataset's config. `changes` are the flags that were given."""
    datasets = [name for name in options("data") if name != "file"]
    if Path(source).is_file():
        settings = DataSettings(path=source)
    elif source in datasets:
        settings = compose([f"data={source}"]).data
    else:
        raise DiariskError(f"{source} is neither a file nor a dataset. The datasets: {listing(datasets)}.")
    given = {key: value for key, value in changes.items() if value is not None}
    settings = replace(settings, where=[*settings.where, *given.pop("where", [])], **given)
    return settings, read_source(settings)


def scored_by(
    predictor: Predictor, evidence: Evidence | None, settings: DataSettings, table: pd.DataFrame
) -> OtherCohort:
    return other_cohort(table, settings, predictor.schema, predictor.risks, evidence)


def validate(
    model: str, source: str, out: Path | None, changes: dict[str, Any], replace_out: bool = False
) -> Validation:
    settings, read = source_of(source, changes)
    predictor, store = load(model), tidied_store()
    cohort = scored_by(predictor, Run(store, predictor.card.run_id).evidence(), settings, read.table)
    out = output_folder(out, predictor.card.name, "validate")
    dataset = dataset_name(settings)
    if not replace_out:
        check_folder(out, "validate", predictor.card.name, dataset)
    with running(create_run(store, f"{predictor.label} on {dataset}", "validate")) as run:
        result = validate_externally(dataset, cohort, predictor.threshold)
        result = replace(result, findings=[*result.findings, *read.findings])
        _record(run, predictor, result, out)
        run.log_data(dataset, cohort.data_hash, "validation")
        if not is_folder(model):
            _link(store, predictor, run)
    return Validation(predictor, result, out)


def _link(store: Store, predictor: Predictor, run: Run) -> None:
    name, number = predictor.label.rsplit("/", 1)
    store.client.set_model_version_tag(name, number, "last_validation_run", run.id)


def _record(run: Run, predictor: Predictor, result: External, out: Path) -> None:
    evaluation = result.evaluation
    results = cohort_json(
        result.counts, result.weighting, predictor.schema.names, result.findings, result.exclusions
    )
    results |= {
        "dataset": result.dataset,
        "run_id": run.id,
        "model": predictor.label,
        "threshold": predictor.threshold,
    }
    results |= {"overlap": result.overlap, "seen_in_training": result.matching, "unscored": result.unscored}
    results |= {"shift": result.shifts.to_dict("records")}
    run.log(
        {"model": predictor.label, "data.name": result.dataset},
        {"rows": result.counts.rows, "events": result.counts.cases},
    )
    run.log(
        tags={
            "model_version": predictor.label,
            "training_run": predictor.card.run_id,
            "overlap": result.overlap,
        }
    )
    if result.contaminated:
        results["contaminated_metrics"] = metrics_json(result.contaminated)
        run.log_metrics(result.contaminated, "contaminated/")
    if evaluation:
        results |= evaluation_json(evaluation)
        results["sensitivity_with_unscored_as_missed"] = result.sensitivity_with_unscored._asdict()
        run.log_metrics(evaluation.metrics)
    pictures, content = {}, {"weighing": ""}
    if evaluation:
        drawings = performance_plots.drawings(evaluation, predictor.threshold)
        pictures = style.render(drawings, prose.footnote(result.weighting))
        content = judged(evaluation, predictor.threshold)
        content["weighing"] = weighing.in_judging(result.weighting, evaluation.scored, result.weight)
    with published(run, out) as folder:
        style.save(pictures, folder / "figures")
        write_text(
            folder / "report.html",
            page("external", **content, model=predictor, result=result, pictures=pictures),
        )
        write_json(folder / "results.json", results)
