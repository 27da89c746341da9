"""How MLflow is set while diarisk works. A host program gets its own settings back."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

# It should not copy a nearby project's files into a model, draw its own bars, or wait minutes for a server.
_DEFAULTS = {
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


@contextmanager
def our_mlflow_settings() -> Iterator[None]:
    """Opening a store also silences MLflow's logger, until this block ends."""
    added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
    logger = logging.getLogger("mlflow")
    # A logger without a level gets back the one that importing MLflow gives it.
    level = logger.level or os.environ.get("MLFLOW_LOGGING_LEVEL", "INFO").upper()
    os.environ.update(added)
    try:
        yield
    finally:
        logger.setLevel(level)
        for name in added:
            os.environ.pop(name, None)
