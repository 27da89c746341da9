"""Runs. One that fails or is killed is marked so, and leaves no version behind."""

import json
import math
import re
import socket
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from diarisk.data.cohort.cohort import Cohort
from diarisk.errors import DiariskError, redacted
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.evidence import Evidence
from diarisk.tracking.store import Store

_EVIDENCE = "sensitive/evidence.npz"


@dataclass(frozen=True)
class Run:
    store: Store
    id: str

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, object] | None = None,
        step: int = 0,
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        self.store.client.log_batch(
            self.id,
            [
                Metric(_name(key), value, now, step)
                for key, value in (metrics or {}).items()
                if math.isfinite(value)
            ],
            [Param(key, value[:6000]) for key, value in _flat(params or {})],
            [RunTag(key, str(value)[:5000]) for key, value in (tags or {}).items()],
        )

    def log_metrics(self, metrics: Metrics, prefix: str = "", step: int = 0) -> None:
        parts = zip(("", "_low", "_high"), zip(*metrics.values(), strict=True), strict=True)
        self.log(
            metrics={
                f"{prefix}{name}{end}": value
                for end, values in parts
                for name, value in zip(metrics, values, strict=True)
            },
            step=step,
        )

    def log_cohort(self, name: str, cohort: Cohort) -> None:
        self.log_data(name, cohort.data_hash, "training")
        self.log(
            metrics={"rows": len(cohort.sample), "events": cohort.events},
            tags={"patients_hash": cohort.patients_hash, "leaky": cohort.leaky},
        )

    def log_data(self, name: str, data_hash: str, context: str) -> None:
        from mlflow.entities import Dataset, DatasetInput, InputTag

        dataset = Dataset(name, data_hash, "local", json.dumps({"uri": name}))
        self.store.client.log_inputs(
            self.id, [DatasetInput(dataset, [InputTag("mlflow.data.context", context)])]
        )
        self.log(tags={"data_hash": data_hash})

    def log_files(self, folder: Path, under: str | None = None) -> None:
        self.store.client.log_artifacts(self.id, str(folder), under)

    def log_evidence(self, evidence: Evidence) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, _EVIDENCE)).parent.mkdir()
            evidence.save(path)
            self.log_files(Path(folder))

    def evidence(self) -> Evidence | None:
        """None if the run or its sensitive files have been deleted, or are in another store."""
        from mlflow.exceptions import MlflowException

        try:
            kept = self.store.client.list_artifacts(self.id, "sensitive")
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
        with tempfile.TemporaryDirectory() as folder:
            try:
                return Evidence.load(self.download(_EVIDENCE, folder)) if kept else None
            except (
                ValueError,
                KeyError,
                EOFError,
                NotImplementedError,
                RuntimeError,
                zipfile.BadZipFile,
            ) as error:
                raise DiariskError(
                    f"{_EVIDENCE} of run {self.id} is damaged. Restore it, or delete it."
                ) from error

    def download(self, path: str, folder: str) -> Path:
        return Path(self.store.client.download_artifacts(self.id, path, folder))


def create_run(store: Store, name: str, kind: str, parent: str | None = None) -> Run:
    tags = {"kind": kind, "process": this_process(), "mlflow.source.name": "diarisk"}
    tags |= {"mlflow.parentRunId": parent} if parent else {}
    tags |= {"mlflow.source.git.commit": commit} if kind != "trial" and (commit := _commit()) else {}
    return Run(store, store.client.create_run(store.experiment, tags=tags, run_name=name).info.run_id)


@contextmanager
def running(run: Run) -> Iterator[Run]:
    try:
        yield run
    except BaseException as error:
        run.log(tags={"error": type(error).__name__})  # a message may quote a cell of the cohort
        _settle(run, "FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    run.store.client.set_terminated(run.id)


def settle_killed_runs(store: Store) -> None:
    """Close the runs of this machine whose process has gone without a word."""
    for run in store.client.search_runs([store.experiment], "attributes.status = 'RUNNING'"):
        if has_ended(run.data.tags.get("process", "")):
            _settle(Run(store, run.info.run_id), "KILLED")


def _settle(run: Run, status: str) -> None:
    """A version is marked complete as a training's last act. One without the mark is taken back."""
    client = run.store.client
    with run.store.lock():
        for version in client.search_model_versions(f"run_id = '{run.id}'"):
            if (
                version.tags.get("complete")
                or client.get_model_version(version.name, version.version).aliases
            ):
                client.set_model_version_tag(version.name, version.version, "complete", "yes")
                status = "FINISHED"
            else:
                client.delete_model_version(version.name, version.version)
        client.set_terminated(run.id, status)


def this_process() -> str:
    process = psutil.Process()
    return f"{socket.gethostname()} {process.pid} {process.create_time():.0f}"


def has_ended(process: str) -> bool:
    """Whether `this_process()` of some earlier time ran on this machine, and runs no longer."""
    host, *identity = process.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        living = psutil.Process(int(identity[0]))
        return abs(living.create_time() - float(identity[1])) > 60 or living.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _commit() -> str:
    try:
        git = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True)
    except OSError, subprocess.CalledProcessError:
        return ""
    return git.stdout.strip()


def _name(key: str) -> str:
    return re.sub(r"[^\w./ -]|\.\.", "_", key)[:250]


def _flat(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested settings as parameters. A mapping by column name stays whole: such names make poor keys."""
    for key, value in content.items():
        if isinstance(value, Mapping) and not prefix.startswith("data.") and key != "space":
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in ([], {}) and key != "space":
            yield _name(f"{prefix}{key}"), redacted(str(value))
