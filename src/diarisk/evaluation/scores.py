"""Point scores, such as the ADA risk test, beside the model on the same patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings, ScoreSettings
from diarisk.data.cells import NO_NUMBER, answers, has_code
from diarisk.data.cohort.roles import read_strictly
from diarisk.data.column import Column
from diarisk.data.conditions import is_condition, meets
from diarisk.data.headers import missing_codes
from diarisk.data.names import find
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, unknown
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics, bootstrap
from diarisk.evaluation.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Points:
    """A score for each row. `lacking` names the items that the cohort does not have."""

    title: str
    lacking: list[str]
    points: Array
    positive_from: float


@dataclass(frozen=True)
class ScoreResult:
    """Points are not risks, so only the metrics of ranking and of decisions are kept."""

    title: str
    lacking: list[str]
    metrics: Metrics
    auroc_gain: Estimate


def point_scores(
    table: pd.DataFrame, data: DataSettings, scores: Mapping[str, ScoreSettings]
) -> list[Points]:
    """Every score of which `data.score_items` maps at least half. A missing value earns no points."""
    known = {item for score in scores.values() for item in score.items}
    if strange := sorted(set(data.score_items) - known):
        raise unknown("score item (data.score_items)", strange[0], sorted(known))
    totals = []
    for score in scores.values():
        lacking = [item for item in score.items if item not in data.score_items]
        if len(lacking) <= len(score.items) / 2:
            total = np.zeros(len(table))
            for item in score.items.keys() - lacking:
                values, points = _item(table, data, item, score.items[item]), np.zeros(len(table))
                for start, earned in sorted(score.items[item]):
                    points[values >= start] = earned
                total += points
            totals.append(
                Points(f"{score.title}{' (modified)' * bool(lacking)}", lacking, total, score.positive_from)
            )
    return totals


def _item(table: pd.DataFrame, data: DataSettings, item: str, steps: list[Any]) -> Array:
    """An item's values. A column in other codes would earn the wrong points, and flatter the model."""
    source, codes = data.score_items[item], missing_codes(table, data)
    if is_condition(source):
        return meets(table, source, "data.score_items", codes)
    name = find(source, table.columns, "data.score_items")
    column, starts = Column(name, missing_codes=codes.get(name, ())), [start for start, _ in steps]
    if starts == [1]:
        said = answers(table[name])
        said[has_code(table[name], column.missing_codes) | np.isin(said, list(NO_NUMBER))] = ""
        if not set(said) <= {"0", "1", ""}:
            raise DiariskError(
                f"The score's item {item} is yes or no, but {name} holds other values. Give the condition "
                f"that means yes, as in data.score_items.{item}={name}=1."
            )
        return np.where(said == "", np.nan, said == "1")
    values = read_strictly(column, table[name])
    if np.fmax.reduce(values) < min(starts) / 2:
        raise DiariskError(
            f"The score's item {item} earns points from {min(starts):g}, but {name} is at most "
            f"{np.nanmax(values):g}. Name a column that holds the measurement, not a code for its band."
        )
    return values


def beside_model(score: Points, candidates: list[Predictions], resamples: int, seed: int) -> ScoreResult:
    model = candidates[0]
    scale = np.union1d(score.points, [score.positive_from])
    rank, cut = (
        (np.searchsorted(scale, at) + 1) / (len(scale) + 1) for at in (score.points, score.positive_from)
    )
    scored = replace(model, risk=rank[model.row], threshold=np.full(len(model), cut))
    draws = bootstrap({"model": candidates, "score": [scored]}, resamples, seed)
    metrics = {name: draws["score"].estimates()[name] for name in ("auroc", "sensitivity", "specificity")}
    return ScoreResult(
        score.title, score.lacking, metrics, (draws["model"] - draws["score"]).estimates()["auroc"]
    )
