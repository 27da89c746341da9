"""What it costs to leave each predictor blank, on test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk.data.cohort.cohort import Cohort
from diarisk.data.sample import Array, Sample
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.predictions import Predictions
from diarisk.models.summary import Fit

_MOST_PREDICTORS = 24
_MOST_ROWS = np.array([1000, 500])  # others and cases, over all folds


@dataclass(frozen=True, eq=False)
class Blanked:
    """The risks of a fold's `tried` rows: as they are, then with each predictor left blank in turn."""

    tried: Array
    risks: Array
    threshold: float


@dataclass(frozen=True, eq=False)
class BlankTrial:
    """The predictors to leave blank, and the share of the others and of the cases to try them on."""

    columns: Array
    shares: Array

    @classmethod
    def of(cls, cohort: Cohort, tested: Array) -> BlankTrial:
        """Of a wide table, it takes the predictors that differ most between cases and others."""
        sample, optional = cohort.sample, np.flatnonzero(cohort.schema.may_be_unknown)
        if len(optional) > _MOST_PREDICTORS:
            centred = np.nan_to_num(sample.values - np.nanmean(sample.values, axis=0))
            strength = np.abs((sample.y - sample.y.mean()) @ centred) / (centred.std(axis=0) + 1e-300)
            optional = optional[np.argsort(-strength[optional], kind="stable")[:_MOST_PREDICTORS]]
        return cls(optional, _MOST_ROWS / np.bincount(sample.y[tested], sample.known[tested], 2))

    def on(self, fit: Fit, test: Sample) -> Blanked:
        tried = test.known & (np.random.default_rng(0).random(len(test)) < self.shares[test.y])
        test = test.rows(tried)
        blank = np.append(-1, self.columns)[:, None, None] == np.arange(len(test.features))
        log_odds = fit.model.log_odds(np.where(blank, np.nan, test.values).reshape(-1, len(test.features)))
        return Blanked(tried, expit(log_odds).reshape(len(blank), len(test)).T, fit.threshold)

    def costs(self, cohort: Cohort, tested: Array, weight: Array, folds: list[Blanked]) -> pd.DataFrame:
        """A row for each predictor, the costliest first. Its figures are against the rows as they are."""
        y, tried = cohort.sample.y, tested[np.concatenate([fold.tried for fold in folds])]
        threshold = np.concatenate([np.full(len(fold.risks), fold.threshold) for fold in folds])
        prevalence = float(np.average(y, weights=weight))
        known, *blanks = (
            point_values(
                Predictions.of(y[tried], risk, threshold, prevalence=prevalence, weight=weight[tried])
            )
            for risk in np.vstack([fold.risks for fold in folds]).T
        )
        changed = ("log_loss", "auroc", "sensitivity", "specificity")
        rows = [
            (
                cohort.schema.names[j],
                *(blank[name] - known[name] for name in changed),
                known["observed_over_expected"] / blank["observed_over_expected"],
            )
            for j, blank in zip(self.columns, blanks, strict=True)
        ]
        table = pd.DataFrame(
            rows, columns=["predictor", *(f"{name}_change" for name in changed), "mean_risk_ratio"]
        )
        return table.sort_values("log_loss_change", ascending=False, kind="stable")
