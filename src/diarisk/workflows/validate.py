"""`diarisk validate`: a frozen model on another cohort."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from diarisk.config.compose import compose
from diarisk.data.conditions import column_of
from diarisk.data.findings import Finding
from diarisk.data.names import compact
from diarisk.data.sample import Array
from diarisk.errors import DiariskError
from diarisk.estimate import metrics_json
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.external import External, validate_externally
from diarisk.evaluation.other_cohort import OtherCohort, other_cohort
from diarisk.evaluation.overlap import Overlap
from diarisk.evaluation.scores import Points, point_scores
from diarisk.files import write_json, write_text
from diarisk.report import performance_plots, prose, style, weighing
from diarisk.report.pages import judged, page
from diarisk.scoring.card import Validated, once_each
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.tracking.records import about, today, validations
from diarisk.tracking.runs import Run, create_run, running
from diarisk.tracking.store import Store
from diarisk.workflows.outputs import claimed_folder, cohort_json, evaluation_json, published
from diarisk.workflows.train import tidied_store
from diarisk.workflows.visiting import Site, Visit


@dataclass(frozen=True, eq=False)
class Validation:
    model: Predictor
    result: External
    out: Path
    results: dict[str, Any]


def scored_by(predictor: Predictor, evidence: Evidence | None, site: Site) -> OtherCohort:
    cohort = other_cohort(site.source.table, site.settings, predictor.schema, predictor.risks, evidence)
    if predictor.card.parent and cohort.data_hash == predictor.card.data_hash:  # however coarse its rows
        rows = len(cohort.sample)
        seen = Overlap(rows, np.ones(rows, dtype=bool), True, "This is the cohort that it was updated on.")
        cohort = replace(cohort, overlap=seen)
    return replace(cohort, findings=[*cohort.findings, *site.source.findings])


def points_of(predictor: Predictor, cohort: OtherCohort, rows: Array) -> tuple[list[Points], list[Finding]]:
    """The point scores, by the dataset's items or the model's. One that lost an item would flatter it."""
    table, settings = cohort.flow.table[rows], cohort.settings
    headers = {compact(header): header for header in table.columns}
    items = settings.score_items or {
        item: headers.get(compact(name := column_of(source)), name) + source.removeprefix(name)
        for item, source in predictor.card.score_items.items()
    }
    if not items or not rows.any():
        return [], []
    try:
        return point_scores(table, replace(settings, score_items=items), compose().score), []
    except DiariskError as error:
        remedy = "Name its column with --rename, or map the items in a dataset's score_items."
        return [], [Finding("score-not-judged", (), f"No point score is shown. {error}", remedy)]


def validate(
    model: Model, visit: Visit, out: str | Path | None = None, replace_out: bool = False
) -> Validation:
    site, predictor, store = visit.read(), load(model, visit.waive), tidied_store()
    cohort = scored_by(predictor, Run(store, predictor.card.run_id).evidence(), site)
    out = claimed_folder(out, "validate", predictor.card.name, site.name, replace_out)
    with running(create_run(store, f"{predictor.label} on {site.name}", "validate")) as run:
        points, findings = points_of(predictor, cohort, cohort.judged)
        result = validate_externally(site.name, cohort, predictor.threshold, points)
        result = replace(result, findings=[*result.findings, *findings])
        results = _record(run, predictor, result, cohort.how, out)
        run.log_data(site.name, cohort.data_hash, "validation")
        if "/" in predictor.label:  # the label of a folder has no version
            _link(store, predictor, run)
    return Validation(predictor, result, out, results)


def _link(store: Store, predictor: Predictor, run: Run) -> None:
    name, number = predictor.label.rsplit("/", 1)
    store.client.set_model_version_tag(name, number, "last_validation_run", run.id)


def _record(run: Run, predictor: Predictor, result: External, how: str, out: Path) -> dict[str, Any]:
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
    run.log(tags=about(predictor) | {"overlap": result.overlap, "how": how})
    if result.contaminated:
        results["contaminated_metrics"] = metrics_json(result.contaminated)
        run.log_metrics(result.contaminated, "contaminated/")
    pictures, content, validated = {}, {"weighing": ""}, validations(run.store, predictor)
    if evaluation:
        results |= evaluation_json(evaluation)
        results["sensitivity_with_unscored_as_missed"] = result.sensitivity_with_unscored._asdict()
        run.log_metrics(evaluation.metrics)
        drawings = performance_plots.drawings(evaluation, predictor.threshold)
        pictures = style.render(drawings, prose.footnote(result.weighting))
        content = judged(evaluation, predictor.threshold)
        content["weighing"] = weighing.in_judging(result.weighting, evaluation.scored, result.weight)
        rows, cases = result.counts.rows, result.counts.cases
        here = Validated(predictor.label, result.dataset, how, today(), rows, cases, evaluation.metrics)
        validated = once_each([*validated, here])
    with published(run, out) as folder:
        style.save(pictures, folder / "figures")
        write_text(
            folder / "report.html",
            page(
                "external",
                **content,
                model=predictor,
                result=result,
                pictures=pictures,
                validations=validated,
            ),
        )
        write_json(folder / "results.json", results)
    return results
