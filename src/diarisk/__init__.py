"""Diabetes risk models that can be defended: audited, validated, explained, tracked and served."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from diarisk.errors import DiariskError

if TYPE_CHECKING:
    from diarisk.models.recipe import RiskEnsemble
    from diarisk.tracking.loading import load
    from diarisk.workflows.api import train

__all__ = ["DiariskError", "RiskEnsemble", "load", "train"]

# Nothing leaves the machine. MLflow reads these as it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
# Nor should it copy a nearby project's files into a model, draw its own bars, or wait minutes for a server.
os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")

_HOMES = {"RiskEnsemble": "models.recipe", "load": "tracking.loading", "train": "workflows.api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `diarisk --help` loads no scientific library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'diarisk' has no attribute {name!r}")
    return getattr(import_module(f"diarisk.{_HOMES[name]}"), name)
