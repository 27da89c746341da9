"""`diarisk train -m a=x,y`: a full study for each combination, side by side."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from diarisk import progress
from diarisk.config.compose import compose
from diarisk.config.settings import Settings
from diarisk.errors import DiariskError, redacted
from diarisk.estimate import Estimate, metrics_json
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.weighing import on_common_weights
from diarisk.files import write_json
from diarisk.parallel import in_parallel
from diarisk.tracking.runs import running
from diarisk.workflows.audit import Audited, read_and_audit
from diarisk.workflows.building import build_model
from diarisk.workflows.compute import workers
from diarisk.workflows.outputs import output_folder
from diarisk.workflows.study import Analysis, Study, analyse
from diarisk.workflows.train import begin, record, tidied_store


@dataclass(frozen=True, eq=False)
class Job:
    """`outcome` is the study, or why it failed. `log_loss` is what it is ranked by."""

    label: str
    dataset: str
    patients_hash: str
    outcome: Study | str
    log_loss: Estimate | None = None


def run_grid(fixed: list[str], varied: list[list[str]]) -> tuple[list[Job], Path]:
    """The jobs as a leaderboard: by cohort, then by log loss. A failed job does not end the others."""
    configs = [compose([*fixed, *overrides]) for overrides in varied]
    for settings in configs:
        build_model(settings)
    cohorts = [read_and_audit(settings) for settings in configs]
    out = output_folder(configs[0].out, "grid", "train")
    for k, audited in enumerate(cohorts):
        audited.require_clear(out / str(k), configs[0].replace)
    store, jobs, scored = tidied_store(), [], {}
    with workers(configs[0].compute):
        analyses = in_parallel(
            [partial(_attempt, settings, audited) for settings, audited in zip(configs, cohorts, strict=True)]
        )
        for k, analysis in enumerate(progress.track(analyses, "Studies", len(configs))):
            run = begin(store, configs[k], cohorts[k], "train")
            if isinstance(analysis, str):
                store.client.set_terminated(run.id, "FAILED")
                outcome: Study | str = analysis
            else:
                with running(run), progress.hidden():
                    outcome = record(run, configs[k], cohorts[k], analysis, out / str(k))
                scored[k] = analysis.evaluation.scored
            jobs.append(
                Job(redacted(" ".join(varied[k])), cohorts[k].name, cohorts[k].cohort.patients_hash, outcome)
            )
    jobs = _ranked(jobs, scored)
    write_json(out / "leaderboard.json", list(map(_as_json, jobs)))
    return jobs, out


def _ranked(jobs: list[Job], scored: dict[int, Predictions]) -> list[Job]:
    """`scored` has the predictions of each job that ended well, by its place."""
    studies = {k: job.outcome for k, job in enumerate(jobs) if not isinstance(job.outcome, str)}
    losses: dict[int, Estimate] = {}
    for patients in {job.patients_hash for job in jobs}:
        same = [k for k in studies if jobs[k].patients_hash == patients]
        own = [studies[k].metrics["log_loss"] for k in same]
        losses |= zip(same, on_common_weights(own, [scored[k] for k in same]), strict=True)
    return sorted(
        (replace(job, log_loss=losses.get(k)) for k, job in enumerate(jobs)),
        key=lambda job: (job.dataset, job.patients_hash, job.log_loss.value if job.log_loss else math.inf),
    )


def _attempt(settings: Settings, audited: Audited) -> Analysis | str:
    try:
        return analyse(settings, audited)
    except DiariskError as error:
        return str(error)


def _as_json(job: Job) -> dict[str, object]:
    if isinstance(study := job.outcome, str):
        return {"overrides": job.label, "error": study}
    return {
        "overrides": job.label,
        "model": study.version,
        "leaky": study.model.card.leaky,
        "metrics": metrics_json(study.metrics),
    }
