"""Opening a model by any of its names. A folder needs no store, so MLflow is not imported for it."""

import os
from collections.abc import Collection
from pathlib import Path

from diarisk.scoring.predictor import Predictor
from diarisk.tracking.environment import our_mlflow_settings
from diarisk.tracking.model_format import is_folder, load_model

Model = str | os.PathLike[str] | Predictor


def load(model: Model, waive: Collection[str] = ()) -> Predictor:
    """Open `pima` (its champion), `pima@challenger`, `pima/3`, or the folder of a downloaded model.

    `waive` names columns whose conditions in its `data.where` only chose the sample, and are not to bind.
    """
    if isinstance(model, Predictor):
        predictor = model
    elif is_folder(model := os.fspath(model)):
        predictor = load_model(Path(model))
        predictor.label = predictor.card.name
    else:
        from diarisk.tracking.registry import find_version

        with our_mlflow_settings():
            predictor = find_version(model).load()
    return predictor.waiving([waive] if isinstance(waive, str) else waive)
