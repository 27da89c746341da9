"""Progress bars. They are drawn only inside `shown()`, so that the library stays silent."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def _using(bars: Progress | None) -> Iterator[None]:
    token = _bars.set(bars)
    try:
        yield
    finally:
        _bars.reset(token)


@contextmanager
def shown() -> Iterator[None]:
    """Draw bars on standard error, if it is a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bars = Progress(*columns, TimeElapsedColumn(), console=console, transient=True)
    if not console.is_terminal:
        yield
        return
    with bars, _using(bars):
        yield


@contextmanager
def hidden() -> Iterator[None]:
    with _using(None):
        yield


def track[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    bars = _bars.get()
    return bars.track(items, total=total, description=label) if bars else items


@contextmanager
def step(label: str) -> Iterator[None]:
    """A bar for one piece of work."""
    for _ in track([None], label):
        yield
