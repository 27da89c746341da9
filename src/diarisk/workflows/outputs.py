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
from diarisk.estimate import metrics_json
from diarisk.evaluation.comparison import Comparison
from diarisk.evaluation.evaluation import Evaluation
from diarisk.evaluation.head_to_head import HeadToHead
from diarisk.evaluation.scores import ScoreResult
from diarisk.files import replacing, writable_folder
from diarisk.tracking.runs import Run
from diarisk.workflows.overwriting import check_folder


def output_folder(given: str | Path | None, name: str, verb: str) -> Path:
    fresh = Path("outputs", name, f"{verb}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    return writable_folder(Path(given).expanduser() if given else fresh)


def claimed_folder(given: str | Path | None, verb: str, name: str, dataset: str, replace: bool) -> Path:
    """An output folder, in which writing loses nothing unless the user has asked to `replace` it."""
    out = output_folder(given, name, verb)
    if not replace:
        check_folder(out, verb, name, dataset)
    return out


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
        "scores": scores_json(evaluation.scores),
        "pooled": {
            column: {name: vars(one) | {"mean": one.mean._asdict()} for name, one in figures.items()}
            for column, figures in evaluation.pooled.items()
        },
        "risk_groups": [
            vars(group) | {"observed": group.observed._asdict()} for group in evaluation.risk_groups
        ],
        "subgroups": [
            vars(group) | {"metrics": group.metrics and metrics_json(group.metrics)}
            for group in evaluation.subgroups
        ],
    }


def scores_json(scores: Iterable[ScoreResult]) -> dict[str, Any]:
    return {one.title: metrics_json(one.metrics | {"auroc_gain": one.auroc_gain}) for one in scores}


def comparison_json(paired: Comparison) -> dict[str, Any]:
    return vars(paired) | {"difference": metrics_json(paired.difference)}


def head_to_head_json(paired: HeadToHead) -> dict[str, Any]:
    return {
        "models": {label: metrics_json(metrics) for label, metrics in paired.metrics.items()},
        "against": {label: comparison_json(one) for label, one in paired.against.items()},
        "reclassified": {
            label: vars(one) | {"net": one.net._asdict()} for label, one in paired.reclassified.items()
        },
    }
