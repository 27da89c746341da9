"""`diarisk monitor`: batches of patients beside those that a model was made on. It needs no outcomes."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diarisk.config.compose import read_file
from diarisk.config.standalone import GateSettings
from diarisk.data.cohort.periods import periods
from diarisk.data.conditions import rows_meeting
from diarisk.data.findings import Finding, raise_first_stop
from diarisk.data.headers import missing_codes
from diarisk.data.names import find, heading
from diarisk.data.sample import Array
from diarisk.data.schema import read_columns
from diarisk.data.translation import Translated, translated
from diarisk.errors import DiariskError, listing
from diarisk.estimate import metrics_json
from diarisk.evaluation.bootstrap import Metrics, estimate
from diarisk.evaluation.drift import Alarm, alarms, performance_alarms, usual_risks
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.shift import shifts
from diarisk.files import finite, write_json, write_text
from diarisk.report import monitor_plots, prose, style
from diarisk.report.pages import page
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.tracking.records import about, monitored_batches, today
from diarisk.tracking.runs import Run, create_run, running
from diarisk.workflows.outputs import claimed_folder, published
from diarisk.workflows.train import tidied_store
from diarisk.workflows.validate import scored_by
from diarisk.workflows.visiting import Site, Visit

_FIGURES = ("rows", "refused", "flagged", "mean_risk")


@dataclass(frozen=True, eq=False)
class Batch:
    """`refused` is a share of the rows, and `flagged` of those scored. `metrics` need enough outcomes."""

    period: str
    rows: int
    refused: float
    flagged: float
    mean_risk: float
    shifts: pd.DataFrame
    metrics: Metrics | None
    alarms: list[Alarm]

    def as_json(self) -> dict[str, Any]:
        return (
            {"period": self.period}
            | {name: getattr(self, name) for name in _FIGURES}
            | {
                "shift": self.shifts.to_dict("records"),
                "metrics": self.metrics and metrics_json(self.metrics),
                "alarms": list(map(asdict, self.alarms)),
            }
        )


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
    ours = translated(site.source.table, predictor.schema, site.settings)
    # Here, another scale is an alarm and no reason to stop.
    findings = [one for one in (*ours.findings, *site.source.findings) if one.code != "other-scale"]
    raise_first_stop(findings)
    kept, left_out = _eligible(predictor, ours)
    whole = {f"{site.name}, {today()}": np.arange(len(kept))}
    places = periods(ours.table[find(date, ours.table.columns, "--date")].iloc[kept]) if date else whole
    out = claimed_folder(out, "monitor", predictor.card.name, site.name, replace_out)
    batches = [
        _batch(predictor, name, ours.table.iloc[kept[rows]], len(places)) for name, rows in places.items()
    ]
    target = ours.settings.target or predictor.schema.outcome.name
    if visit.changes.get("target") or heading(target) in map(heading, ours.table.columns):
        evidence, unjudged = Run(store, predictor.card.run_id).evidence(), dict[str, list[str]]()
        for k, (period, rows) in enumerate(places.items()):
            try:
                metrics = _judged(predictor, evidence, site, kept[rows])
            except DiariskError as error:
                unjudged.setdefault(str(error), []).append(period)
            else:
                worse = performance_alarms(metrics, predictor.card, read_file("gate", GateSettings))
                batches[k] = replace(batches[k], metrics=metrics, alarms=[*batches[k].alarms, *worse])
        findings += [
            Finding("outcomes-not-judged", (), f"The outcomes of {listing(names)} were not judged.", why)
            for why, names in unjudged.items()
        ]
    with running(create_run(store, f"{predictor.label} monitored on {site.name}", "monitor")) as run:
        results = {
            "command": "monitor",
            "run_id": run.id,
            "model": predictor.label,
            "dataset": site.name,
            "rows": len(kept),
            "exclusions": [
                {"reason": f"not {condition}", "rows": rows} for condition, rows in left_out.items()
            ],
            "findings": [finding.as_dict() for finding in findings],
            "batches": [batch.as_json() for batch in batches],
            "alarms": [
                {"period": batch.period} | asdict(alarm) for batch in batches for alarm in batch.alarms
            ],
        }
        done = Monitored(predictor, batches, left_out, findings, out, results)
        _record(run, done)
    return done


def _eligible(predictor: Predictor, ours: Translated) -> tuple[Array, dict[str, int]]:
    met, _ = rows_meeting(ours.table, ours.settings, missing_codes(ours.table, ours.settings))
    failing = {condition: ~rows for condition, rows in met.items()}
    for condition, rows in predictor.schema.eligibility.failing(ours.table).items():
        failing[condition] = failing.get(condition, False) | rows
    kept, left_out = np.ones(len(ours.table), dtype=bool), {}
    for condition, rows in failing.items():
        if (rows & kept).any():
            left_out[condition] = int((rows & kept).sum())
        kept &= ~rows
    if not kept.any():
        raise DiariskError(
            f"No row meets {' and '.join(left_out)}. If that only chose the model's sample, add --waive."
        )
    return np.flatnonzero(kept), left_out


def _batch(predictor: Predictor, period: str, table: pd.DataFrame, batches: int) -> Batch:
    rows, columns = predictor.schema.conform(table), predictor.schema.columns
    risk = predictor.risks(rows)
    scored = pd.Series(risk).dropna()
    return Batch(
        period=period,
        rows=len(table),
        refused=1 - len(scored) / len(table),
        flagged=float(pd.Series(is_flagged(scored.to_numpy(), predictor.threshold)).mean()),
        mean_risk=float(scored.mean()),
        shifts=shifts(columns, rows.values),
        metrics=None,
        alarms=alarms(predictor, read_columns(columns, table), risk, batches),
    )


def _judged(predictor: Predictor, evidence: Evidence | None, site: Site, rows: Array) -> Metrics:
    """As `validate` would judge these rows, which have met every condition."""
    source = replace(site.source, table=site.source.table.iloc[rows])
    settings = replace(site.settings, where=[], sample=[])
    cohort = scored_by(predictor, evidence, Site(site.name, settings, source))
    if not cohort.enough(cohort.judged):
        raise DiariskError("It takes 10 patients of each outcome that the model was not trained on.")
    return estimate([cohort.predictions(cohort.judged, predictor.threshold)])


def _record(run: Run, done: Monitored) -> None:
    """Each batch is a step, counted on from the version's earlier runs."""
    predictor, results = done.model, done.results
    earlier = monitored_batches(run.store, predictor)
    trend = list({batch["period"]: batch for batch in (*earlier, *results["batches"])}.values())
    steps = {batch["period"]: step for step, batch in enumerate(trend)}
    run.log({"model": predictor.label, "data.name": results["dataset"]}, tags=about(predictor))
    for batch in done.batches:
        figures = {name: getattr(batch, name) for name in _FIGURES} | {"alarms": len(batch.alarms)}
        run.log(metrics=figures, step=steps[batch.period])
        if batch.metrics:
            run.log_metrics(batch.metrics, step=steps[batch.period])
    drawings = monitor_plots.drawings(trend, usual_risks(predictor), predictor.card.metrics)
    pictures = style.render(drawings, prose.footnote(predictor.schema.weighting) if predictor.horizon else "")
    with published(run, done.out) as folder:
        style.save(pictures, folder / "figures")
        write_text(folder / "report.html", page("monitor", done=done, trend=finite(trend), pictures=pictures))
        write_json(folder / "results.json", results)
