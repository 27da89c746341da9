"""Point scores, such as the ADA risk test, beside the model on the same patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings, ScoreSettings
from diarisk.data.column import Column
from diarisk.data.conditions import is_condition, meets
from diarisk.data.names import find
from diarisk.data.roles import missing_codes, read_strictly
from diarisk.data.sample import Array
from diarisk.errors import unknown
from diarisk.evaluation.bootstrap import Metrics, bootstrap
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.significance import Estimate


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
    found = []
    for score in scores.values():
        lacking = [item for item in score.items if item not in data.score_items]
        if len(lacking) <= len(score.items) / 2:
            total = np.zeros(len(table))
            for item in score.items.keys() - lacking:
                values, points = _item(table, data, data.score_items[item]), np.zeros(len(table))
                for start, earned in sorted(score.items[item]):
                    points[values >= start] = earned
                total += points
            found.append(
                Points(f"{score.title}{' (modified)' * bool(lacking)}", lacking, total, score.positive_from)
            )
    return found


def _item(table: pd.DataFrame, data: DataSettings, source: str) -> Array:
    if is_condition(source):
        return meets(table, source, "data.score_items", missing_codes(table, data))
    name = find(source, table.columns, "data.score_items")
    return read_strictly(Column(name, missing_codes=missing_codes(table, data).get(name, ())), table[name])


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
