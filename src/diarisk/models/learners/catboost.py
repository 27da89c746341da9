"""CatBoost, given one numeric column for each predictor."""

import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from diarisk.data.sample import Array, Sample
from diarisk.data.schema import SELDOM_MISSING
from diarisk.models.base import Model
from diarisk.models.encoding import medians

_PRIOR_ROWS = 20
_FEWEST_GAPS = 20


@dataclass(eq=False, repr=False)
class CatBoost(Model):
    """Boosted symmetric trees, kept in CatBoost's own format. A category is its smoothed share of cases.

    CatBoost reads a gap as the lowest value until it has learnt otherwise, so a column that was seldom
    missing in training is filled with its median. By default the learning rate grows with the number of rows.
    """

    iterations: int = 200
    depth: int = 6
    learning_rate: float | None = None
    l2_leaf_reg: float = 0.5
    random_strength: float = 3.0
    rsm: float = 0.5
    border_count: int = 48
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        import catboost

        self.shares_ = {
            j: _shares(sample, j) for j, feature in enumerate(sample.features) if len(feature.levels) > 2
        }
        often = np.isnan(sample.values).sum(axis=0) >= max(_FEWEST_GAPS, SELDOM_MISSING * len(sample))
        self.fill_ = np.where(often, np.nan, medians(sample.values)).astype(np.float32)
        settings = self.get_params()
        settings["learning_rate"] = self.learning_rate or min(
            0.3, 0.04 * (max(len(sample), 1000) / 1000) ** 0.25
        )
        booster = catboost.CatBoost(
            settings
            | {
                "loss_function": "Logloss",
                "boost_from_average": True,
                "leaf_estimation_iterations": 1,
                "bootstrap_type": "No",
            }
            | {"thread_count": 1, "allow_writing_files": False, "logging_level": "Silent"}
        )
        try:
            booster.fit(catboost.Pool(self.matrix(sample.values), sample.y, thread_count=1))
        except catboost.CatBoostError as error:
            raise ValueError(str(error).split(": ", 1)[-1]) from error
        self.blob_ = exported(booster, "cbm")

    def matrix(self, values: Array) -> Array:
        matrix = values.astype(np.float32, order="F")
        np.copyto(matrix, self.fill_, where=np.isnan(matrix))
        for j, shares in self.shares_.items():
            matrix[:, j] = shares[np.nan_to_num(values[:, j], nan=-1).astype(int)]
        return matrix

    def log_odds(self, values: Array) -> Array:
        scores: Array = booster_from(self.blob_).predict(self.matrix(values), "RawFormulaVal", thread_count=1)
        return scores


@lru_cache(maxsize=16)
def booster_from(blob: bytes) -> Any:
    import catboost

    return catboost.CatBoost().load_model(blob=blob)


def exported(booster: Any, form: str) -> bytes:
    """CatBoost exports only to a file."""
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(path := f"{folder}/booster", format=form)
        return Path(path).read_bytes()


def _shares(sample: Sample, j: int) -> Array:
    """The share of cases at each level, and last among the missing."""
    slots = len(sample.features[j].levels) + 1
    codes = np.nan_to_num(sample.values[:, j], nan=slots - 1).astype(int)
    cases, rows = np.bincount(codes, sample.y, slots), np.bincount(codes, minlength=slots)
    return np.asarray((cases + _PRIOR_ROWS * sample.y.mean()) / (rows + _PRIOR_ROWS))
