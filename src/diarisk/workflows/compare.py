"""`diarisk compare`: models ranked by log loss, with paired differences where the patients are the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diarisk.errors import DiariskError
from diarisk.estimate import Estimate, metrics_json
from diarisk.evaluation.comparison import Comparison, compare, same_rows
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.weighing import on_common_weights
from diarisk.files import write_json
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.tracking.runs import Run
from diarisk.tracking.store import store_exists, store_to_read
from diarisk.workflows.outputs import claimed_folder, comparison_json


@dataclass(frozen=True, eq=False)
class Entry:
    """`against_best` is this model minus the first of its table. `evidence` is None if it was not kept."""

    model: Predictor
    evidence: Evidence | None
    log_loss: Estimate
    against_best: Comparison | None = None


def evidence_of(predictors: Iterable[Predictor]) -> list[Evidence | None]:
    """From the workspace's store, if it has one. Nothing is written."""
    store = store_to_read() if store_exists() else None
    return [Run(store, one.card.run_id).evidence() if store else None for one in predictors]


def same_patients(a: Evidence | None, b: Evidence | None) -> bool:
    return (
        a is not None
        and b is not None
        and a.patients_hash == b.patients_hash
        and same_rows(a.candidates[0], b.candidates[0])
    )


def compare_models(
    models: Sequence[Model], out: str | Path | None = None, replace_out: bool = False
) -> list[list[Entry]]:
    """A ranking for each set of patients. Net benefit is compared at the best model's threshold."""
    if len(models) < 2:
        raise DiariskError("Name at least two models to compare, or a cohort with --on.")
    predictors = list(map(load, models))
    entries = [
        Entry(one, evidence, one.card.metrics["log_loss"])
        for one, evidence in zip(predictors, evidence_of(predictors), strict=True)
    ]
    cohorts: list[list[Entry]] = []
    for entry in sorted(entries, key=lambda entry: entry.log_loss.value):
        if cohort := next((one for one in cohorts if same_patients(one[0].evidence, entry.evidence)), None):
            cohort.append(entry)
        else:
            cohorts.append([entry])
    rankings = list(map(_ranked, cohorts))
    if out:
        folder = claimed_folder(out, "compare", entries[0].model.card.name, "", replace_out)
        write_json(
            folder / "results.json",
            {"command": "compare", "model": entries[0].model.label} | rankings_json(rankings),
        )
    return rankings


def rankings_json(rankings: list[list[Entry]]) -> dict[str, Any]:
    def as_json(entry: Entry) -> dict[str, Any]:
        return {
            "model": entry.model.label,
            "metrics": metrics_json(entry.model.card.metrics | {"log_loss": entry.log_loss}),
            "against_best": entry.against_best and comparison_json(entry.against_best),
        }

    return {"rankings": [list(map(as_json, ranking)) for ranking in rankings]}


def _ranked(entries: list[Entry]) -> list[Entry]:
    candidates = [entry.evidence.candidates for entry in entries if entry.evidence]
    if not candidates:
        return entries
    losses = on_common_weights([entry.log_loss for entry in entries], [one[0] for one in candidates])
    best, *others = sorted(range(len(entries)), key=lambda k: losses[k].value)
    threshold = entries[best].model.threshold
    paired = {k: compare(candidates[k], candidates[best], threshold) for k in others}
    return [replace(entries[k], log_loss=losses[k], against_best=paired.get(k)) for k in (best, *others)]
