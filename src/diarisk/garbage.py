"""Garbage collection in the processes that diarisk owns: the command line and its local workers."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing the libraries makes many objects that never die. Do not keep walking them, even at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
