"""CatBoost's trees. They stay in its own format, as its evaluator is many times faster than NumPy."""

import json
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Part, Risk


@dataclass(frozen=True, eq=False)
class TargetEncoding(Part, kind="target_encoding"):
    """One number for each predictor: `fill` in a gap, and for each of the `categories` its level's share.

    `shares` has an array for each category, whose last entry is for a gap. A `fill` of NaN keeps the gap.
    """

    fill: Array
    categories: tuple[int, ...]
    shares: tuple[Array, ...]

    def __call__(self, values: Array) -> Array:
        matrix = values.astype(np.float32, order="F")
        np.copyto(matrix, self.fill, where=np.isnan(matrix))
        for j, shares in zip(self.categories, self.shares, strict=True):
            matrix[:, j] = shares[np.nan_to_num(values[:, j], nan=-1).astype(int)]
        return matrix


class Tree(NamedTuple):
    """Level k asks whether `features[k]` is above `borders[k]`, which a missing value never is."""

    features: Array
    borders: Array
    leaf_values: Array


@dataclass(frozen=True, eq=False)
class SymmetricTrees(Risk, kind="symmetric_trees"):
    encoding: TargetEncoding
    booster: bytes
    depth: int

    def log_odds(self, values: Array) -> Array:
        scores: Array = _evaluator(self.booster).predict(
            self.encoding(values), "RawFormulaVal", thread_count=1
        )
        return scores

    @property
    def trees(self) -> list[Tree]:
        return _trees(self.booster)


@lru_cache(maxsize=16)
def _evaluator(booster: bytes) -> Any:
    import catboost

    return catboost.CatBoost().load_model(blob=booster)


@lru_cache(maxsize=4)
def _trees(booster: bytes) -> list[Tree]:
    model = json.loads(exported(_evaluator(booster), "json"))
    return [
        Tree(
            np.array([split["float_feature_index"] for split in tree["splits"]]),
            np.array([split["border"] for split in tree["splits"]], dtype=np.float32),
            np.array(tree["leaf_values"]) * model["scale_and_bias"][0],
        )
        for tree in model["oblivious_trees"]
        if tree["splits"]
    ]


def exported(booster: Any, form: str) -> bytes:
    """CatBoost exports only to a file."""
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(path := f"{folder}/booster", format=form)
        return Path(path).read_bytes()
