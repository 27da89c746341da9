"""`diarisk update`: a frozen model recalibrated on another cohort, or given another threshold."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from diarisk.errors import DiariskError, listing
from diarisk.estimate import metrics_json
from diarisk.evaluation.external import why_too_few
from diarisk.files import write_json, write_text
from diarisk.report import comparison_plots, prose, style
from diarisk.report.pages import page
from diarisk.scoring.card import Validated, once_each
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.tracking.records import PARENT, about, today, validations
from diarisk.tracking.registry import model_name, register
from diarisk.tracking.runs import Run, create_run, running
from diarisk.workflows.outputs import claimed_folder, cohort_json, head_to_head_json, published
from diarisk.workflows.train import tidied_store, versions
from diarisk.workflows.updating import Request, Update, recalibrated_on, without_cohort
from diarisk.workflows.validate import scored_by
from diarisk.workflows.visiting import Visit


@dataclass(frozen=True, eq=False)
class Updated:
    update: Update
    out: Path
    results: dict[str, Any]


def update(
    model: Model,
    visit: Visit | None,
    request: Request,
    out: str | Path | None = None,
    replace_out: bool = False,
    waive: tuple[str, ...] = (),
) -> Updated:
    site, bound, store = visit and visit.read(), load(model), tidied_store()
    if (parent := bound.waiving(waive)) is bound and waive:
        conditions = listing(bound.schema.eligibility.conditions) or "none"
        raise DiariskError(
            f"{bound.label} has no condition on {listing(waive)} to waive. It has {conditions}."
        )
    name, evidence = model_name(request.name, parent.card.name), Run(store, parent.card.run_id).evidence()
    cohort = site and scored_by(parent, evidence, site)
    dataset = site.name if site else ""
    needs_no_cohort = request.fits_nothing and bool(request.threshold or waive)
    if cohort and cohort.enough(cohort.judged):
        made = recalibrated_on(parent, evidence, cohort, dataset, request)
    elif evidence and needs_no_cohort and (not cohort or cohort.overlap.seen.mean() > 0.5):
        made, cohort, dataset = without_cohort(parent, evidence, request), None, "its own validation"
    elif cohort:
        raise DiariskError(why_too_few(cohort, cohort.judged))
    else:
        raise DiariskError(
            "Name a cohort to update on. Without one, only --threshold and --waive work, in the workspace "
            "that trained the model."
        )
    out = claimed_folder(out, "update", name, dataset, replace_out)
    with running(create_run(store, f"{parent.label} updated on {dataset}", "update")) as run:
        card = replace(
            made.model.card,
            name=name,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            run_id=run.id,
            versions=versions(),
            parent=parent.label,
            history=_history(parent, validations(store, parent), made, dataset, cohort.how if cohort else ""),
        )
        made = replace(made, model=replace(made.model, card=card))
        if cohort:
            run.log_data(dataset, cohort.data_hash, "updating")
            run.log(tags={"overlap": cohort.overlap.words, "how": cohort.how})
        return Updated(made, out, _record(run, made, dataset, out))


def _history(
    parent: Predictor, external: list[Validated], made: Update, dataset: str, how: str
) -> list[Validated]:
    card, counts = parent.card, made.counts
    if not made.paired:
        return [*card.history, *external]
    source = ", ".join([card.source or "its own", *card.sample])
    own = Validated(
        parent.label, source, card.validation, card.created[:10], card.rows, card.events, card.metrics
    )
    here = Validated(parent.label, dataset, how, today(), counts.rows, counts.cases, made.before)
    return once_each([*card.history, own, *external, here])


def _record(run: Run, made: Update, dataset: str, out: Path) -> dict[str, Any]:
    model, parent, paired = made.model, made.parent, made.paired
    weighting = model.schema.weighting
    results = cohort_json(made.counts, weighting, model.schema.names, made.findings, made.exclusions)
    results |= {
        "command": "update",
        "dataset": dataset,
        "run_id": run.id,
        "model": None,
        "parent": parent.label,
    }
    results |= vars(made.change) | {"metrics": metrics_json(model.card.metrics)}
    results |= {"parent_metrics": metrics_json(made.before)} | (head_to_head_json(paired) if paired else {})
    run.log(
        {"model": parent.label, "data.name": dataset, "method": made.change.method},
        {key: results[key] for key in ("rows", "events", "intercept", "slope", "threshold")},
        about(parent),
    )
    run.log_metrics(model.card.metrics)
    if paired:
        run.log_metrics(made.before, PARENT)
    run.log_evidence(made.evidence)
    pictures = style.render(comparison_plots.drawings(paired), prose.footnote(weighting)) if paired else {}

    def announce(label: str) -> None:
        results["model"] = model.label = label
        with published(run, out) as folder:
            style.save(pictures, folder / "figures")
            write_text(
                folder / "report.html", page("update", update=made, dataset=dataset, pictures=pictures)
            )
            write_json(folder / "results.json", results)

    register(run, model, announce)
    return results
