"""A new intercept and slope, and the choice between them."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy.special import logit

from diarisk import DiariskError
from diarisk.data.sample import Feature, Sample
from diarisk.models.recalibration import Recalibrator
from diarisk.models.thresholds import Fixed, Sensitivity

REFERENCE = ROOT / "tests/reference"


def sample_of(log_odds, y):
    return Sample(log_odds[:, None], np.asarray(y, dtype=int), np.arange(len(y)), (Feature("x"),))


def fitted(method, log_odds, y):
    return Recalibrator(method, Fixed(0.2)).fit(sample_of(log_odds, y), log_odds)


def test_the_lines_are_those_of_r():
    table = pd.read_csv(REFERENCE / "survey.csv")
    expected = pd.read_csv(REFERENCE / "survey_expected.csv", index_col=0).iloc[:, 0]
    shifted, tilted = (fitted(way, logit(table.risk.to_numpy()), table.y) for way in ("intercept", "slope"))
    assert [shifted.intercept, tilted.intercept, tilted.slope] == pytest.approx(
        expected[[f"unweighted_update_{name}" for name in ("intercept_only", "intercept", "slope")]].tolist(),
        abs=1e-6,
    )
    assert shifted.slope == 1


@pytest.mark.parametrize(
    ("rows", "intercept", "slope", "method"),
    [(3000, 0, 1, "none"), (3000, -0.7, 1, "intercept"), (3000, -0.7, 0.6, "slope"), (80, -0.1, 0.9, "none")],
)
def test_auto_changes_as_much_as_the_events_support(rows, intercept, slope, method):
    rng, chosen = np.random.default_rng(0), []
    for _ in range(40):
        log_odds = rng.normal(-1.5, 1.2, rows)
        chosen.append(fitted("auto", log_odds, rng.logistic(intercept + slope * log_odds) > 0).method)
    assert chosen.count(method) >= 34


def test_no_rows_own_outcome_sets_its_cross_validated_risk():
    rng, flattered = np.random.default_rng(0), []
    for _ in range(20):
        log_odds = rng.normal(-1, 1.5, 120)
        sample = sample_of(log_odds, rng.logistic(log_odds) > 0)
        fitter = Recalibrator("slope", Sensitivity(0.85))
        own, (crossed, _) = (
            fitter.fit(sample, log_odds).risks(log_odds),
            fitter.cross_validated(sample, log_odds),
        )
        flattered.append(np.log(np.where(sample.y, own / crossed, (1 - own) / (1 - crossed))).mean())
    assert min(flattered) > 0


def test_risks_that_run_the_wrong_way_are_refused():
    log_odds = np.random.default_rng(0).normal(size=300)
    with pytest.raises(DiariskError, match="no recalibration can help"):
        fitted("auto", log_odds, np.random.default_rng(1).logistic(-log_odds) > 0)
