"""`diarisk monitor`: batches of patients beside those that a model was made on. It needs no outcomes."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from diarisk.config.compose import read_file
from diarisk.config.standalone import GateSettings
from diarisk.data.cohort.identifiers import patient_ids
from diarisk.data.cohort.periods import periods
from diarisk.data.conditions import rows_meeting
from diarisk.data.findings import Finding, raise_first_stop
from diarisk.data.headers import missing_codes
from diarisk.data.names import find, heading
from diarisk.data.sample import Array
from diarisk.data.translation import Translated, translated
from diarisk.errors import DiariskError, listing
from diarisk.evaluation.batches import Batch
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.drift import performance_alarms
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.other_cohort import OtherCohort
from diarisk.evaluation.usual import usual_for
from diarisk.files import finite, write_json, write_text
from diarisk.report import monitor_plots, prose, style
from diarisk.report.pages import page
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.tracking.records import about, monitored_batches, today
from diarisk.tracking.runs import Run, create_run, running
from diarisk.workflows.outputs import claimed_folder, published
from diarisk.workflows.train import tidied_store
from diarisk.workflows.validate import scored_by
from diarisk.workflows.visiting import Site, Visit


@dataclass(frozen=True, eq=False)
class Monitored:
    """`left_out` counts the rows that fail each condition."""

    model: Predictor
    batches: list[Batch]
    left_out: dict[str, int]
    findings: list[Finding]
    out: Path
    results: dict[str, Any]


def monitor(
    model: Model,
    visit: Visit,
    date: str | None = None,
    out: str | Path | None = None,
    replace_out: bool = False,
) -> Monitored:
    site, predictor, store = visit.read(), load(model, visit.waive), tidied_store()
    ours, schema = translated(site.source.table, predictor.schema, site.settings), predictor.schema
    # Here, another scale is an alarm and no reason to stop.
    findings = [one for one in (*ours.findings, *site.source.findings) if one.code != "other-scale"]
    raise_first_stop(findings)
    table, settings = ours.table, ours.settings
    chosen, left_out = _chosen(predictor, ours)
    if date:
        places = {
            name: chosen[rows]
            for name, rows in periods(table[find(date, table.columns, "--date")].iloc[chosen]).items()
        }
    else:
        places = {today(): chosen}
    out = claimed_folder(out, "monitor", predictor.card.name, site.name, replace_out)
    named = find(settings.id, table.columns, "--id") if settings.id else schema.id
    ids = patient_ids(table[named]) if named and named in table else None
    batches = [
        Batch.of(predictor, period, table.iloc[rows], None if ids is None else ids[rows], len(places))
        for period, rows in places.items()
    ]
    if visit.changes.get("target") or heading(settings.target or schema.outcome.name) in map(
        heading, table.columns
    ):
        evidence = Run(store, predictor.card.run_id).evidence()
        batches, unjudged = _with_outcomes(batches, places, predictor, evidence, site)
        findings += unjudged
    with running(create_run(store, f"{predictor.label} monitored on {site.name}", "monitor")) as run:
        results = {
            "command": "monitor",
            "run_id": run.id,
            "model": predictor.label,
            "dataset": site.name,
            "rows": sum(batch.rows for batch in batches),
            "exclusions": [{"reason": f"not {one}", "rows": rows} for one, rows in left_out.items()],
            "findings": [finding.as_dict() for finding in findings],
            "batches": [batch.as_json() | {"dataset": site.name} for batch in batches],
            "alarms": [{"period": batch.period} | asdict(one) for batch in batches for one in batch.alarms],
        }
        done = Monitored(predictor, batches, left_out, findings, out, results)
        _record(run, done)
    return done


def _chosen(predictor: Predictor, ours: Translated) -> tuple[Array, dict[str, int]]:
    """The rows that meet the cohort's own conditions, and how many fail those or the model's."""
    met, chosen = rows_meeting(ours.table, ours.settings, missing_codes(ours.table, ours.settings))
    failing = [
        *((one, ~rows) for one, rows in met.items()),
        *predictor.schema.eligibility.failing(ours.table).items(),
    ]
    kept, left_out = np.ones(len(ours.table), dtype=bool), {}
    for condition, rows in failing:
        if (rows & kept).any():
            left_out[condition] = int((rows & kept).sum())
        kept &= ~rows
    if not kept.any():
        raise DiariskError(
            f"No row meets {' and '.join(left_out)}. If that only chose the model's sample, add --waive."
        )
    return np.flatnonzero(chosen), left_out


def _with_outcomes(
    batches: list[Batch],
    places: dict[str, Array],
    predictor: Predictor,
    evidence: Evidence | None,
    site: Site,
) -> tuple[list[Batch], list[Finding]]:
    """Each batch is judged as `validate` would judge it. The findings say why any could not be."""
    settings, gate = replace(site.settings, where=[], sample=[]), read_file("gate", GateSettings)
    judged, unjudged = {batch.period: batch for batch in batches}, dict[str, list[str]]()
    for batch in batches:
        source = replace(site.source, table=site.source.table.iloc[places[batch.period]])
        try:
            metrics = _metrics(scored_by(predictor, evidence, Site(site.name, settings, source)), predictor)
        except DiariskError as error:
            unjudged.setdefault(str(error), []).append(batch.period)
        else:
            alarms = [*batch.alarms, *performance_alarms(metrics, predictor.card, gate)]
            judged[batch.period] = replace(batch, metrics=metrics, alarms=alarms)
    return list(judged.values()), [
        Finding("outcomes-not-judged", (), f"The outcomes of {listing(names)} were not judged.", why)
        for why, names in unjudged.items()
    ]


def _metrics(cohort: OtherCohort, predictor: Predictor) -> Metrics:
    if not cohort.enough(cohort.judged):
        raise DiariskError("It takes 10 patients of each outcome that the model was not trained on.")
    return estimate([cohort.predictions(cohort.judged, predictor.threshold)])


def _record(run: Run, done: Monitored) -> None:
    """Each batch is a step, counted on from the version's earlier runs."""
    predictor, results = done.model, done.results
    trend = {
        _identity(batch): batch for batch in (*monitored_batches(run.store, predictor), *results["batches"])
    }
    run.log({"model": predictor.label, "data.name": results["dataset"]}, tags=about(predictor))
    for batch, written in zip(done.batches, results["batches"], strict=True):
        step = list(trend).index(_identity(written))
        run.log(metrics=batch.figures | {"alarms": len(batch.alarms)}, step=step)
        if batch.metrics:
            run.log_metrics(batch.metrics, step=step)
    batches = list(trend.values())
    drawings = monitor_plots.drawings(batches, usual_for(predictor.card), predictor.card.metrics)
    pictures = style.render(drawings, prose.footnote(predictor.schema.weighting) if predictor.horizon else "")
    with published(run, done.out) as folder:
        style.save(pictures, folder / "figures")
        write_text(
            folder / "report.html", page("monitor", done=done, trend=finite(batches), pictures=pictures)
        )
        write_json(folder / "results.json", results)


def _identity(batch: dict[str, Any]) -> tuple[str, int, str]:
    """The same rows may come again in a longer export, and another site's may share their period."""
    return batch["period"], batch["rows"], f"{np.nan_to_num(batch['mean_risk'] or 0):.9f}"
