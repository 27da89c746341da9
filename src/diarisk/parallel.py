"""Running jobs side by side, with the same results however many workers there are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from diarisk import progress

_reusing: ContextVar[bool] = ContextVar("reusing", default=False)


@contextmanager
def reusing(allowed: bool = True) -> Iterator[None]:
    """Within this block and the jobs that it starts, the same fit on the same rows is done once."""
    token = _reusing.set(allowed)
    try:
        yield
    finally:
        _reusing.reset(token)


def is_reusing() -> bool:
    return _reusing.get()


def in_parallel[T](jobs: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Run jobs on whatever workers joblib has been given, and yield their results in order."""
    calls = [joblib.delayed(_alone)(job, is_reusing()) for job in jobs]
    results: Iterator[T] = joblib.Parallel(return_as="generator", batch_size=1, max_nbytes=None)(calls)
    return results


def _alone[T](job: Callable[[], T], reuse: bool) -> T:
    """One job takes one thread: no core is oversubscribed, and no result depends on the number of cores."""
    with reusing(reuse), one_thread(), joblib.parallel_config(backend="sequential"), progress.hidden():
        return job()


def one_thread() -> Any:
    return _pools().limit(limits=1)


@cache
def _pools() -> Any:
    return ThreadpoolController()
