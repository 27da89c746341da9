"""Where folds and trials run: this machine's cores, or a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import joblib

from diarisk.config.settings import ComputeSettings
from diarisk.errors import DiariskError
from diarisk.garbage import collect_seldom
from diarisk.parallel import in_parallel
from diarisk.tracking.servers import require_reachable


@contextmanager
def workers(settings: ComputeSettings) -> Iterator[None]:
    if not settings.scheduler and "loky" not in joblib.parallel.BACKENDS:
        yield  # joblib could make no semaphore, as on a full disk, so the jobs run in this process
        return
    if not settings.scheduler:
        with joblib.parallel_config(
            backend="loky", n_jobs=settings.workers, inner_max_num_threads=1, initializer=collect_seldom
        ):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise DiariskError("compute.scheduler needs Dask. Install diarisk with its `dask` extra.") from error
    require_reachable(settings.scheduler, "the Dask scheduler (compute.scheduler)")
    try:
        client = Client(settings.scheduler, timeout=10)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=30)
    except OSError as error:
        raise DiariskError(
            "compute.scheduler is no Dask scheduler, or has no worker. Start one with `dask worker`."
        ) from error
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        yield


@contextmanager
def warming_up() -> Iterator[None]:
    """Have the workers import their libraries while this process does something else."""
    started = in_parallel([_import_libraries] * joblib.effective_n_jobs(None))
    try:
        yield
    finally:
        list(started)


def _import_libraries() -> None:
    for name in (
        "diarisk.workflows.study",
        "catboost",
        "matplotlib.figure",
        "matplotlib.backends.backend_pdf",
    ):
        import_module(name)
