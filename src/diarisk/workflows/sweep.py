"""`diarisk train -m sweep=NAME`: light trials on shared folds, then a full study of the winner."""

import json
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diarisk import progress
from diarisk.config.compose import as_dict, compose
from diarisk.config.overrides import quoted
from diarisk.config.settings import Settings
from diarisk.errors import DiariskError, unknown
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.evidence import Evidence
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.validation import Protocol, plan, validate
from diarisk.parallel import in_parallel, reusing
from diarisk.report import style, sweep_plots
from diarisk.tracking.runs import Run, create_run, running, this_process
from diarisk.tracking.search import Search, Trial
from diarisk.tracking.store import Store
from diarisk.workflows.audit import Audited, read_and_audit
from diarisk.workflows.building import build_model
from diarisk.workflows.compute import workers
from diarisk.workflows.outputs import output_folder, published
from diarisk.workflows.study import Study
from diarisk.workflows.train import begin, tidied_store, train_audited

_SEARCHABLE = ("learner.", "model", "impute", "select", "balance")


@dataclass(frozen=True, eq=False)
class Sweep:
    """`study` is None if the sweep had finished before, or is left for another machine to finish."""

    complete: int
    failed: int
    best: dict[str, Any]
    winner: str | None
    study: Study | None


def sweep(
    settings: Settings, fixed: list[str], ranges: dict[str, dict[str, Any]], table: pd.DataFrame | None = None
) -> Sweep:
    """`settings` were composed from the `fixed` overrides."""
    build_model(settings)
    space = _space(settings, fixed, ranges)
    audited = read_and_audit(settings, table)
    out = output_folder(settings.out, audited.name, "sweep")
    audited.require_clear(out, settings.replace)
    protocol, store = plan(audited.cohort, settings.validation, settings.seed), tidied_store()
    search = Search(_identity(store, settings, audited, space), space, settings.sweep, settings.seed)
    if search.remembered("winner") and not search.remaining():
        return _summary(search, None)
    with workers(settings.compute), running(_parent(store, search, settings, audited)) as parent:
        batches = search.batches()
        for batch in progress.track(
            batches, "Batches of trials", -(-search.remaining() // settings.sweep.batch)
        ):
            jobs = [
                partial(_attempt, _with(settings, fixed, trial.params), audited, protocol) for trial in batch
            ]
            for trial, scored in zip(batch, list(in_parallel(jobs)), strict=True):
                _record(parent, search, trial, audited, scored)
        if not search.claim_finish():
            return _summary(search, None)
        study = _finish(parent, search, settings, fixed, audited, out)
    return _summary(search, study)


def _space(
    settings: Settings, fixed: list[str], ranges: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """The learners' declared spaces, less what the command line fixes, plus the ranges that it gives."""
    names = (settings.sweep.learners or settings.model.learners) if settings.sweep.search else []
    for name in set(names) - set(settings.model.learners):
        raise unknown("base learner to sweep in this model", name, settings.model.learners)
    declared = {
        f"learner.{name}.{key}": entry
        for name in names
        for key, entry in settings.learner[name].get("space", {}).items()
    }
    pinned = {override.partition("=")[0].lstrip("+") for override in fixed}
    space = {key: entry for key, entry in declared.items() if key not in pinned} | ranges
    for key, entry in ranges.items():
        if not key.startswith(_SEARCHABLE) or key in ("model.by", "model.name"):
            raise DiariskError(
                f"A sweep cannot vary {key}: its trials share the cohort and the folds. Use a grid, "
                "without sweep=."
            )
        for value in entry.get("choices", [entry.get("low")]):
            tried = compose([*fixed, f"{key}={quoted(value)}"])
            if tried.data != compose(fixed).data:
                raise DiariskError(
                    f"A sweep cannot try {key}={value}, which changes the cohort. Use a grid, without sweep=."
                )
        if (
            key.startswith("learner.")
            and "model" not in ranges
            and key.split(".")[1] not in as_dict(settings)["learner"]
        ):
            raise DiariskError(f"{key} belongs to a learner that this model does not use.")
    if not space:
        raise DiariskError(
            "There is nothing to search. Give a range, such as 'learner.catboost.depth=int(interval(2,8))'."
        )
    return space


def _with(settings: Settings, fixed: list[str], params: dict[str, Any]) -> Settings:
    """A trial's settings. Composing is slow beside a small trial, so a learner's values are simply set."""
    own = {key: value for key, value in params.items() if key.startswith("learner.") and key.count(".") == 2}
    if others := [f"{key}={quoted(value)}" for key, value in params.items() if key not in own]:
        settings = replace(
            compose([*fixed, *others]), data=settings.data, out=settings.out, replace=settings.replace
        )
    learners = {name: dict(entry) for name, entry in settings.learner.items()}
    for key, value in own.items():
        _, name, parameter = key.split(".")
        learners[name][parameter] = value
    return replace(settings, learner=learners)


def _identity(store: Store, settings: Settings, audited: Audited, space: dict[str, Any]) -> str:
    """Whatever changes a trial's result changes the study's name, so that an old study is never resumed."""
    content = as_dict(settings)
    deciding = [
        content[key]
        for key in (
            "seed",
            "model",
            "learner",
            "impute",
            "select",
            "balance",
            "threshold",
            "tune",
            "validation",
        )
    ]
    home = store.client.get_experiment(store.experiment).creation_time
    cohort = audited.cohort
    text = json.dumps(
        [
            deciding,
            space,
            cohort.data_hash,
            cohort.patients_hash,
            cohort.schema.names,
            settings.data.prevalence,
            home,
        ],
        sort_keys=True,
    )
    return f"{audited.name}-{sha256(text.encode()).hexdigest()[:16]}"


def _parent(store: Store, search: Search, settings: Settings, audited: Audited) -> Run:
    """The study's one parent run. If two machines each start one, both settle on the older."""
    query = f"tags.study = '{search.study.study_name}'"
    mine = None
    if not store.client.search_runs([store.experiment], query):
        mine = begin(store, settings, audited, "sweep")
        mine.log(tags={"study": search.study.study_name})
    run = Run(
        store, store.client.search_runs([store.experiment], query, order_by=["start_time ASC"])[0].info.run_id
    )
    if mine and mine.id != run.id:
        store.client.delete_run(mine.id)
    store.client.update_run(
        run.id, "RUNNING", f"{audited.name} {settings.model.name} sweep{' (leaky)' * audited.cohort.leaky}"
    )
    run.log(tags={"process": this_process()})
    return run


def _attempt(settings: Settings, audited: Audited, protocol: Protocol) -> Predictions | str:
    try:
        with reusing():
            scored = validate(build_model(settings), audited.cohort, protocol)["model"]
    except Exception as error:  # noqa: BLE001 - whatever a learner raises, it ends only its own trial
        return f"{type(error).__name__}: {error}"
    return scored if np.isfinite(scored.risk).all() else "Some risks were not numbers."


def _record(parent: Run, search: Search, trial: Trial, audited: Audited, scored: Predictions | str) -> None:
    run = create_run(parent.store, f"trial {trial.number}", "trial", parent.id)
    tags = {"data_hash": audited.cohort.data_hash, "leaky": audited.cohort.leaky}
    if isinstance(scored, str):
        run.log(trial.params, tags=tags | {"error": scored})
        parent.store.client.set_terminated(run.id, "FAILED")
        search.tell(trial, None, error=scored)
        return
    with running(run):
        values = point_values(scored)
        run.log(trial.params, values, tags)
        nothing = np.empty(0, dtype=np.uint64)
        run.log_evidence(Evidence([scored], audited.cohort.patients_hash, "", nothing, nothing))
    search.tell(trial, values["log_loss"], run=run.id)


def _finish(
    parent: Run, search: Search, settings: Settings, fixed: list[str], audited: Audited, out: Path
) -> Study:
    best, *others = search.complete()
    kept = [Run(parent.store, trial.user_attrs["run"]).evidence() for trial in others]
    if not all(kept):
        raise DiariskError(
            "Some trials' risks were deleted, so the winner cannot be corrected. Change the seed "
            "to start anew."
        )
    drawings: dict[str, style.Drawing] = {"sweep_history": partial(sweep_plots.history, search.losses())}
    if importance := search.importance():
        drawings["sweep_importance"] = partial(sweep_plots.importance, importance)
    with published(parent, out) as folder:
        style.save(style.render(drawings), folder / "figures")
    beaten = [evidence.candidates[0] for evidence in kept if evidence]
    study = train_audited(parent.store, _with(settings, fixed, best.params), audited, out, beaten, parent.id)
    parent.log_metrics(study.metrics)
    parent.log(tags={"winner": study.version, "best_trial": best.number})
    search.remember("winner", study.version)
    return study


def _summary(search: Search, study: Study | None) -> Sweep:
    complete = search.complete()
    return Sweep(
        len(complete),
        len(search.failed()),
        complete[0].params if complete else {},
        search.remembered("winner"),
        study,
    )
