"""The workspace's SQLite store under `mlruns/`, or the server that `MLFLOW_TRACKING_URI` names."""

import atexit
import logging
import os
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from diarisk.errors import DiariskError
from diarisk.files import writable_folder
from diarisk.tracking.servers import require_reachable

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "diarisk"
# MLflow stores these as absolute paths.
_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


@dataclass(frozen=True)
class Store:
    """`root` is None for a server."""

    client: MlflowClient
    uri: str
    experiment: str
    root: Path | None

    def lock(self) -> AbstractContextManager[Any]:
        """Held while the registry changes. A server keeps its own order."""
        return FileLock(self.root / "store.lock", is_singleton=True) if self.root else nullcontext()


def store_exists() -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or Path("mlruns/mlflow.db").is_file()


def open_store() -> Store:
    """Open the store, creating it if need be."""
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        require_reachable(uri, "the MLflow server (MLFLOW_TRACKING_URI)")
        client = _client(uri)
        return Store(client, uri, _experiment(client, None), None)
    root = writable_folder(Path("mlruns").resolve())
    database, artifacts = root / "mlflow.db", (root / "artifacts").as_uri()
    with FileLock(root / "store.lock", is_singleton=True):
        if not database.exists():
            _create(database)
        _follow_move(database, artifacts)
        client = _client(uri := sqlite_uri(database))
        return Store(client, uri, _experiment(client, artifacts), root)


def store_to_read() -> Store:
    """The store that exists, even in a workspace that cannot be written to."""
    root = Path("mlruns").resolve()
    if os.environ.get("MLFLOW_TRACKING_URI") or all(
        os.access(path, os.W_OK) for path in (root, root / "mlflow.db")
    ):
        return open_store()
    database, artifacts = root / "mlflow.db", (root / "artifacts").as_uri()
    if _artifacts_of(database) not in (None, artifacts):  # it was moved, so its paths are put right in a copy
        atexit.register(shutil.rmtree, scratch := tempfile.mkdtemp())
        _follow_move(database := shutil.copyfile(database, Path(scratch, "mlflow.db")), artifacts)
    client = _client(uri := sqlite_uri(database))
    return Store(client, uri, _experiment(client, artifacts), root)


def _client(uri: str) -> MlflowClient:
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # it logs each error that it goes on to raise
    return mlflow.MlflowClient(uri, uri)


def sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=path.as_posix()).render_as_string()


def _create(database: Path) -> None:
    """Build the tables under another name, so that a store is either whole or absent."""
    for stale in database.parent.glob(".draft-*"):
        stale.unlink()
    draft = database.with_name(f".draft-{uuid.uuid4().hex}.db")
    _client(sqlite_uri(draft)).search_experiments()
    with (
        closing(sqlite3.connect(draft)) as source,
        closing(sqlite3.connect(copy := f"{draft}.copy")) as target,
    ):
        source.backup(target)
    Path(copy).replace(database)
    draft.unlink()


def _artifacts_of(database: Path) -> str | None:
    """Where the store takes its artifacts to be."""
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            locations = connection.execute(
                "SELECT artifact_location FROM experiments WHERE name = ?", [EXPERIMENT]
            )
            return next((str(location) for (location,) in locations), None)
    except sqlite3.DatabaseError as error:
        raise DiariskError(
            f"Cannot open {database}: {error}. Restore it from a backup, or move it away."
        ) from error


def _follow_move(database: Path, artifacts: str) -> None:
    """After the workspace was moved or copied, point its artifacts at their new place."""
    if (old := _artifacts_of(database)) in (None, artifacts):
        return
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for table, column in (*_LOCATIONS.items(), ("model_versions", "source")):
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                {"old": old, "new": artifacts},
            )


def _experiment(client: MlflowClient, artifacts: str | None) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(EXPERIMENT) is None:
        try:
            client.create_experiment(
                EXPERIMENT, artifacts, {"mlflow.experimentKind": "custom_model_development"}
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # else another machine was first
                raise
    experiment: Any = client.get_experiment_by_name(EXPERIMENT)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)
