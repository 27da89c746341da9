"""What the store knows of a version since it was made: its validations, and its monitoring."""

import json
import math
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from diarisk.estimate import Estimate
from diarisk.evaluation.metrics import TITLES
from diarisk.scoring.card import Validated, once_each
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.runs import Run
from diarisk.tracking.store import Store

PARENT = "parent/"  # marks the metrics of an update's run that are the old model's
_MOST_MONITORED = 60


def today() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d}"


def about(predictor: Predictor) -> dict[str, object]:
    """The tags by which a run is found from the version that it judged."""
    return {"model_version": predictor.label, "training_run": predictor.card.run_id}


def validations(store: Store | None, predictor: Predictor) -> list[Validated]:
    """The version's figures in other cohorts, the latest for each."""
    runs = [
        (run, prefix)
        for kind, prefix in (("update", PARENT), ("validate", ""))
        for run in reversed(_finished(store, predictor, kind, 1000))
    ]
    return once_each(
        _validated(predictor.label, run, prefix)
        for run, prefix in runs
        if f"{prefix}auroc" in run.data.metrics
    )


def _validated(label: str, run: Any, prefix: str) -> Validated:
    """A run of format 1 has no tag for how it judged, and left no ineligible row out."""
    logged = run.data.metrics
    return Validated(
        model=label,
        cohort=run.data.params["data.name"],
        how=run.data.tags.get("how", "external, by an earlier release"),
        date=f"{datetime.fromtimestamp(run.info.start_time / 1000, UTC):%Y-%m-%d}",
        rows=int(logged["rows"]),
        events=int(logged["events"]),
        metrics={
            name: Estimate(*(logged.get(f"{prefix}{name}{end}", math.nan) for end in ("", "_low", "_high")))
            for name in TITLES
        },
    )


def monitored_batches(store: Store, predictor: Predictor) -> list[dict[str, Any]]:
    """The `batches` in the results of the version's latest monitoring runs, oldest first."""
    from mlflow.exceptions import MlflowException

    batches = []
    for run in reversed(_finished(store, predictor, "monitor", _MOST_MONITORED)):
        # A run's files may have been deleted.
        with tempfile.TemporaryDirectory() as folder, suppress(MlflowException, OSError):
            results = Run(store, run.info.run_id).download("results.json", folder)
            batches += json.loads(results.read_bytes())["batches"]
    return batches


def _finished(store: Store | None, predictor: Predictor, kind: str, most: int) -> list[Any]:
    if store is None or not predictor.card.run_id.isalnum():
        return []
    query = (
        f"tags.training_run = '{predictor.card.run_id}' and tags.kind = '{kind}' "
        "and attributes.status = 'FINISHED'"
    )
    return list(
        store.client.search_runs([store.experiment], query, max_results=most, order_by=["start_time DESC"])
    )
