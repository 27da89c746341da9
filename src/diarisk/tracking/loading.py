"""Opening a model by any of its names. A folder needs no store, so MLflow is not imported for it."""

import os
from pathlib import Path

from diarisk.scoring.predictor import Predictor
from diarisk.tracking.environment import our_mlflow_settings
from diarisk.tracking.model_format import is_folder, load_model


def load(model: str | os.PathLike[str]) -> Predictor:
    """Open `pima` (its champion), `pima@challenger`, `pima/3`, or the folder of a downloaded model."""
    if not is_folder(model := os.fspath(model)):
        from diarisk.tracking.registry import find_version

        with our_mlflow_settings():
            return find_version(model).load()
    predictor = load_model(Path(model))
    predictor.label = predictor.card.name
    return predictor
