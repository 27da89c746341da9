"""What a fit hands on beside its part. Evaluation and reports read this, and never a trainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from diarisk.data.sample import Array, Sample
from diarisk.scoring.parts.base import Risk


@dataclass(frozen=True, eq=False)
class Searches:
    """A genetic selection. `held` says whether each search's winner holds each predictor.

    `ranking` and `kept` are positions among `names`. `forward` is the accuracy of each prefix of the ranking.
    """

    names: list[str]
    held: Array
    ranking: Array
    kept: Array
    forward: Array


@dataclass(frozen=True, eq=False)
class Table:
    """What a step or a combiner has to show. If each row is a way to predict, `log_odds` has them."""

    name: str
    title: str
    columns: dict[str, Any]
    log_odds: Sequence[Array] = ()
    searches: Searches | None = None


@dataclass(frozen=True, eq=False)
class RecipeSummary:
    """`members` has the learners' out-of-fold log-odds, before their shift to `prevalence`."""

    combination: str
    tables: list[Table]
    members: Sample
    prevalence: float


@dataclass(frozen=True, eq=False)
class Summary:
    """`thresholds` and `out_of_fold` log-odds are for the model and then for each member.

    `recipes` has each recipe under the level that it serves, or under "" if it serves everyone.
    """

    members: list[str]
    thresholds: Array
    out_of_fold: Array
    recipes: dict[str, RecipeSummary]
    holds_rows: bool


@dataclass(frozen=True, eq=False)
class Fit:
    model: Risk
    summary: Summary

    @property
    def threshold(self) -> float:
        return float(self.summary.thresholds[0])
