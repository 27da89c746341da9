"""A stored model inside an MLflow folder. Every such folder names this module as its loader."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk.data.cells import is_number
from diarisk.data.column import Column
from diarisk.scoring import stored
from diarisk.scoring.predictor import Predictor

LIBRARIES = ("catboost", "mlflow", "numpy", "pandas", "scikit-learn", "scipy", "skops")
_PAYLOAD = "data/diarisk"


def save_model(predictor: Predictor, folder: Path) -> None:
    """Write the MLflow folder, and prove that it loads, which checks its risks."""
    from importlib.metadata import version

    import mlflow.pyfunc

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # an example would be a patient's row
        (payload := Path(scratch, "diarisk")).mkdir()
        stored.write(predictor, payload)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(payload),
            signature=_signature(predictor),
            # diarisk is not listed: it is on no package index, where the name may be a stranger's.
            pip_requirements=[f"{name}=={version(name)}" for name in LIBRARIES],
            metadata={"threshold": predictor.threshold, "diarisk_format": stored.FORMAT}
            | predictor.card.horizon_entry,
        )
    load_model(folder)


def is_folder(model: str) -> bool:
    return Path(model, "MLmodel").is_file()


def load_model(folder: Path) -> Predictor:
    return stored.read(folder / _PAYLOAD, _trusted_types)


def _trusted_types() -> list[str]:
    from diarisk.config.compose import read_file
    from diarisk.config.standalone import TrustSettings

    return read_file("trust", TrustSettings).types


def takes_numbers(column: Column) -> bool:
    """Codes such as `250.1` and `250.10` have to arrive as text."""
    numbers = {float(level) for level in column.levels if is_number(level)}
    return not column.is_date and len(numbers) == len(column.levels)


def _signature(predictor: Predictor) -> Any:
    """Every number is a double: MLflow would cut 50.5 to 50 in a `long`, and refuse a missing value."""
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.types.schema import AnyType

    inputs = [
        ColSpec("double" if takes_numbers(column) else "string", column.name)
        for column in predictor.schema.columns
    ]
    # MLflow would drop a column that is not named here, and eligibility would go unchecked.
    others = predictor.schema.inputs[len(inputs) :]
    anything = AnyType()  # type: ignore[no-untyped-call]
    inputs += [ColSpec(anything, column.name, required=False) for column in others]
    outputs = [
        ColSpec("double", "risk", required=False),
        ColSpec("boolean", "flagged", required=False),
        ColSpec("string", "note"),
    ]
    return ModelSignature(Schema(list(inputs)), Schema(list(outputs)))


class _Served:
    """What MLflow calls. Its JSON has no word for pandas' missing values, so they become None."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        answers = self.predictor.predict(frame)
        return (
            answers.astype(object).where(answers.notna(), None)
            if answers.risk.hasnans
            else answers.astype({"flagged": bool})
        )


def _load_pyfunc(path: str) -> _Served:
    """MLflow's entry point."""
    return _Served(stored.read(Path(path), _trusted_types))
