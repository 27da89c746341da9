"""The stored model: an MLflow folder that holds `card.json` and `model.skops`.

Loading runs no code from the folder. The skops file may hold arrays, plain values and the classes below.
Their names and attributes are the format: a change to any needs a new `FORMAT` and a migration, unless
it adds an attribute whose default gives the old behaviour.
"""

import json
import tempfile
import warnings
import zipfile
from dataclasses import asdict
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diarisk.config.compose import read_file
from diarisk.config.standalone import TrustSettings
from diarisk.data.cells import is_number
from diarisk.data.column import Column
from diarisk.errors import DiariskError, listing
from diarisk.evaluation.metrics import TITLES
from diarisk.evaluation.significance import Estimate
from diarisk.predictor import Card, Predictor

FORMAT = 1
LIBRARIES = ("catboost", "mlflow", "numpy", "pandas", "scikit-learn", "scipy", "skops")
_PAYLOAD = "data/diarisk"
_CLASSES = {
    "data.column": "Column",
    "data.outcome": "Outcome",
    "data.schema": "Schema",
    "models.balance": "Smote",
    "models.combiners": "Blend Cascade Stack",
    "models.encoding": "Encoding",
    "models.forest": "Forest",
    "models.genetic": "GeneticSelector",
    "models.impute": "Fill MissForest",
    "models.learners.additive": "Logistic Spline",
    "models.learners.catboost": "CatBoost",
    "models.learners.classic": "NaiveBayes Neighbours NeuralNetwork Scikit Svm",
    "models.learners.kernel": "Kernel",
    "models.learners.trees": "DecisionTree GradientBoosting RandomForest",
    "models.panel": "Panel",
    "models.per_group": "PerGroup",
    "models.recipe": "Recipe RiskEnsemble",
    "models.select": "ChiSquare",
    "models.thresholds": "Fixed Sensitivity Youden",
    "models.tuning": "Tuner",
}
ALLOWED = [f"diarisk.{module}.{name}" for module, names in _CLASSES.items() for name in names.split()]


def save_model(predictor: Predictor, folder: Path) -> None:
    """Write the MLflow folder, and prove that it loads and gives the same risks."""
    import mlflow.pyfunc
    import skops.io

    predictor.model.forget_rows()
    parts = {"schema": predictor.schema, "model": predictor.model, "background": predictor.background}
    content = skops.io.dumps(parts, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    card = {"format": FORMAT, "sha256": sha256(content).hexdigest(), "card": asdict(predictor.card)}
    card["card_sha256"] = _hash_of(card["card"])
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # an example would be a patient's row
        (payload := Path(scratch, "diarisk")).mkdir()
        (payload / "model.skops").write_bytes(content)
        (payload / "card.json").write_text(json.dumps(card, indent=2), encoding="utf-8")
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(payload),
            signature=_signature(predictor),
            # diarisk is not listed: it is on no package index, where the name may be a stranger's.
            pip_requirements=[f"{name}=={version(name)}" for name in LIBRARIES],
            metadata={"threshold": predictor.threshold, "diarisk_format": FORMAT},
        )
    rows = predictor.background
    if not np.allclose(
        load_model(folder).model.log_odds(rows), predictor.model.log_odds(rows), rtol=0, atol=1e-10
    ):
        raise DiariskError(
            "The stored model gives other risks than the fitted one, so it was not registered."
        )


def load_model(folder: Path) -> Predictor:
    return _read(folder / _PAYLOAD)


def _read(payload: Path) -> Predictor:
    import skops.io

    try:
        stored = json.loads((payload / "card.json").read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise DiariskError(
                f"This model has format {stored['format']}, and this diarisk reads up to {FORMAT}. "
                "Upgrade diarisk."
            )
        content = (payload / "model.skops").read_bytes()
        # The card of a model from 0.1.0 has no checksum of its own.
        card_hash = _hash_of(stored["card"])
        if (
            sha256(content).hexdigest() != stored["sha256"]
            or stored.get("card_sha256", card_hash) != card_hash
        ):
            raise ValueError("its checksum does not match")
        trusted = [*ALLOWED, *read_file("trust", TrustSettings).types]
        if strange := sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted)):
            raise DiariskError(
                f"The model holds types that are not on the allow-list: {listing(strange)}. "
                "If they are your own and you trust them, list them under `types` in conf/trust.yaml."
            )
        metrics = {name: Estimate(*stored["card"]["metrics"][name]) for name in TITLES}
        return Predictor(
            **skops.io.loads(content, trusted=trusted), card=Card(**stored["card"] | {"metrics": metrics})
        )
    except DiariskError:
        raise
    except ImportError as error:
        raise DiariskError(
            f"The model needs a class that cannot be imported ({error}). Install its package."
        ) from error
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise DiariskError(
            f"The model is damaged, or is not diarisk's ({str(error)[:100]}). Restore it, or train again."
        ) from error


def _hash_of(card: object) -> str:
    return sha256(json.dumps(card).encode()).hexdigest()


def takes_numbers(column: Column) -> bool:
    """Codes such as `250.1` and `250.10` have to arrive as text."""
    numbers = {float(level) for level in column.levels if is_number(level)}
    return not column.is_date and len(numbers) == len(column.levels)


def _signature(predictor: Predictor) -> Any:
    """Every number is a double: MLflow would cut 50.5 to 50 in a `long`, and refuse a missing value."""
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    inputs = [
        ColSpec("double" if takes_numbers(column) else "string", column.name)
        for column in predictor.schema.columns
    ]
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
    return _Served(_read(Path(path)))
