"""CatBoost, given one numeric column for each predictor."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Sample
from diarisk.models.base import Model
from diarisk.models.blanks import often_missing
from diarisk.models.encoding import case_shares, medians
from diarisk.scoring.parts.symmetric_trees import SymmetricTrees, TargetEncoding, exported


@dataclass(eq=False, repr=False)
class CatBoost(Model):
    """Boosted symmetric trees. A category is its smoothed share of cases.

    CatBoost reads a gap as the lowest value until it has learnt otherwise, so a column that is seldom
    missing is filled with its median.

    Parameters
    ----------
    iterations, depth : int
        How many trees, and how many levels each has.
    learning_rate : float, optional
        By default 0.04, growing with the fourth root of the rows from 1,000 on.
    l2_leaf_reg, random_strength, rsm, border_count
        As in CatBoost.
    random_state : int
    """

    takes_weights = True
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

        categories = tuple(j for j, feature in enumerate(sample.features) if len(feature.levels) > 2)
        fill = np.where(often_missing(sample.values), np.nan, medians(sample.values)).astype(np.float32)
        encoding = TargetEncoding(fill, categories, tuple(case_shares(sample, j) for j in categories))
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
            booster.fit(
                catboost.Pool(encoding(sample.values), sample.y, weight=sample.uneven_weight, thread_count=1)
            )
        except catboost.CatBoostError as error:
            raise ValueError(str(error).split(": ", 1)[-1]) from error
        self.part_ = SymmetricTrees(encoding, exported(booster, "cbm"), self.depth)
