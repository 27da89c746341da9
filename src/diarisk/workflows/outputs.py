"""Output folders and `results.json`."""

import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from diarisk.data.cohort.flow import Counts, Exclusion
from diarisk.data.findings import Finding
from diarisk.data.weighting import Weighting
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.evaluation import Evaluation
from diarisk.files import replacing, writable_folder
from diarisk.tracking.runs import Run


def output_folder(given: str | Path | None, name: str, verb: str) -> Path:
    fresh = Path("outputs", name, f"{verb}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    return writable_folder(Path(given).expanduser() if given else fresh)


@contextmanager
def published(run: Run, out: Path) -> Iterator[Path]:
    """Yield an empty folder whose files then go to the run and to `out`.

    `out` itself is never uploaded: it may hold the user's other files, even the cohort. The report goes
    first, as it marks the rest as diarisk's if the run is cut short.
    """
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        run.log_files(Path(scratch))
        for file in sorted(
            filter(Path.is_file, Path(scratch).rglob("*")), key=lambda file: file.suffix != ".html"
        ):
            with replacing(out / file.relative_to(scratch)) as draft:
                shutil.copyfile(file, draft)


def metrics_json(metrics: Metrics) -> dict[str, dict[str, float]]:
    return {name: estimate._asdict() for name, estimate in metrics.items()}


def cohort_json(
    counts: Counts,
    weighting: Weighting,
    predictors: list[str],
    findings: Iterable[Finding],
    exclusions: Iterable[Exclusion],
) -> dict[str, Any]:
    return {
        "rows": counts.rows,
        "events": counts.cases,
        "horizon_years": weighting.horizon,
        "weighting": vars(weighting),
        "flow": vars(counts),
        "predictors": predictors,
        "findings": [finding.as_dict() for finding in findings],
        "exclusions": [vars(exclusion) for exclusion in exclusions],
    }


def evaluation_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "metrics": metrics_json(evaluation.metrics),
        "confusion": evaluation.scored.confusion(),
        "auroc_within": {name: auroc._asdict() for name, auroc in evaluation.within.items()},
        "prevalence": evaluation.scored.prevalence,
        "risk_groups": [
            vars(group) | {"observed": group.observed._asdict()} for group in evaluation.risk_groups
        ],
        "subgroups": [
            vars(group) | {"metrics": group.metrics and metrics_json(group.metrics)}
            for group in evaluation.subgroups
        ],
    }
