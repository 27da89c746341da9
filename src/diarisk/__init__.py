"""Diabetes risk models that can be defended: audited, validated, explained, tracked and served."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from diarisk.errors import DiariskError

if TYPE_CHECKING:
    from diarisk.models.recipe import RiskEnsemble
    from diarisk.tracking.loading import load
    from diarisk.workflows.api import audit, compare, monitor, train, update, validate

__all__ = [
    "DiariskError",
    "RiskEnsemble",
    "audit",
    "compare",
    "load",
    "monitor",
    "train",
    "update",
    "validate",
]

# Nothing leaves the machine. MLflow reads these as it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

_HOMES = {"RiskEnsemble": "models.recipe", "load": "tracking.loading"}
_HOMES |= dict.fromkeys(("audit", "compare", "monitor", "train", "update", "validate"), "workflows.api")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `diarisk --help` loads no scientific library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'diarisk' has no attribute {name!r}")
    return getattr(import_module(f"diarisk.{_HOMES[name]}"), name)
