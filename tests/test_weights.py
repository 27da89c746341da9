"""Weights in the metrics and in the models, whatever they come from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from helpers import clinic, cohort_of
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from diarisk import DiariskError, RiskEnsemble
from diarisk.config.compose import compose, options
from diarisk.data.sample import Feature, Sample
from diarisk.data.weights import drawn_rows
from diarisk.evaluation.bootstrap import estimate, point_values
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.curves import curves
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels
from diarisk.evaluation.within_sites import auroc_within
from diarisk.models.combiners import Blend
from diarisk.models.crossfit import fitted
from diarisk.models.learners.additive import Logistic
from diarisk.models.recipe import Recipe
from diarisk.models.thresholds import Sensitivity, Youden
from diarisk.report.baseline import baseline
from diarisk.workflows.building import build_model, learner


def weighted_and_repeated(seed):
    rng = np.random.default_rng(seed)
    risk, times = rng.beta(2, 5, 300).round(2).clip(0.01), rng.integers(1, 6, 300)
    y = (rng.random(300) < risk).astype(int)
    return (
        Predictions.of(y, risk, 0.3, weight=1.0 * times),
        Predictions.of(y.repeat(times), risk.repeat(times), 0.3),
        times,
    )


@pytest.mark.parametrize("seed", range(5))
def test_whole_weights_equal_repeated_rows(seed):
    weighted, repeated, times = weighted_and_repeated(seed)
    assert point_values(weighted) == pytest.approx(point_values(repeated), abs=1e-9)
    hundredths = [
        curves(one)
        .by_threshold.set_index("threshold")
        .loc[[0.1, 0.3, 0.5], ["flagged", "ppv", "net_benefit"]]
        for one in (weighted, repeated)
    ]
    assert np.allclose(*hundredths)
    site = np.arange(300) % 3
    within = [
        auroc_within([one], Labels(list("abc"), codes), 100, 0).value
        for one, codes in ((weighted, site), (repeated, site.repeat(times)))
    ]
    assert within[0] == pytest.approx(within[1])


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_go_by_weight(seed):
    weighted, repeated, _ = weighted_and_repeated(seed)
    youden = [Youden().choose(one.risk, one.y, one.weight) for one in (weighted, repeated)]
    assert youden[0] == youden[1]
    cases = repeated.risk[repeated.y == 1]
    threshold = Sensitivity(0.8).choose(weighted.risk, weighted.y, weighted.weight)
    assert np.mean(cases >= threshold) >= 0.8 > np.mean(cases > threshold) - 0.2 / weighted.y.sum()


def test_the_scale_of_the_weights_changes_no_figure_and_no_risk():
    weighted, _, times = weighted_and_repeated(0)
    scaled = Predictions.of(weighted.y, weighted.risk, 0.3, weight=times * 1234.5678)
    assert np.allclose([*estimate([weighted]).values()], [*estimate([scaled]).values()])
    X, y = clinic().drop(columns="dm"), clinic().dm
    one, other = (RiskEnsemble().fit(X, y, sample_weight=times * scale) for scale in (1e-5, 1234.5678))
    assert one.predict_proba(X) == pytest.approx(other.predict_proba(X), abs=1e-9)
    assert one.threshold_ == pytest.approx(other.threshold_)


def test_weights_that_differ_only_by_outcome_are_a_prevalence():
    X, y = clinic().drop(columns="dm"), clinic().dm
    weight = np.where(y, 0.05 / y.mean(), 0.95 / (1 - y.mean()))
    by_weight, by_setting = (
        RiskEnsemble().fit(X, y, sample_weight=weight),
        RiskEnsemble(prevalence=0.05).fit(X, y),
    )
    assert by_weight.predict_proba(X) == pytest.approx(by_setting.predict_proba(X))


def two_peoples(rows=1200, seed=0):
    """In one half x raises the risk, and in the other it lowers it. The first half has the weight."""
    rng = np.random.default_rng(seed)
    values, first = rng.normal(size=(rows, 2)), np.arange(rows) % 2 == 0
    y = (rng.logistic(np.where(first, 2, -2) * values[:, 0]) > 0).astype(int)
    return Sample(values, y, np.arange(rows), (Feature("x"), Feature("noise")), np.where(first, 1.98, 0.02))


def auroc_in_the_first_half(model):
    new = two_peoples(seed=1).rows(np.arange(0, 1200, 2))
    return roc_auc_score(new.y, model.log_odds(new.values))


@pytest.mark.parametrize("name", options("learner"))
def test_no_learner_ignores_weights(name):
    model, sample = learner(compose([f"model={name}"]), name), two_peoples()
    first_half = replace(sample.rows(sample.weight > 1), weight=np.ones(600))
    weighted, alone = (auroc_in_the_first_half(fitted(model, rows)) for rows in (sample, first_half))
    assert weighted == pytest.approx(alone, abs=0.05)
    assert alone > 0.65


@pytest.mark.parametrize(
    "overrides",
    [
        ["model=logistic", "balance=smote", "impute=mean", "select=chi_square"],
        ["model=logistic", "tune=optuna", "tune.trials=2"],
        ["model=stack", "model.learners=[logistic,knn]", "model.meta=knn"],
        ["model=cascade"],
    ],
)
def test_no_recipe_ignores_weights(overrides):
    assert auroc_in_the_first_half(fitted(build_model(compose(overrides)), two_peoples())) > 0.7


def test_weighted_logistic_regression_agrees_with_scikit_learn():
    sample = two_peoples()
    theirs = LogisticRegression(alpha=1, tol=1e-10).fit(sample.values, sample.y, sample.weight)
    ours = fitted(Logistic(penalty=1.0, scale="none"), sample)
    assert ours.log_odds(sample.values) == pytest.approx(theirs.decision_function(sample.values), abs=1e-3)


def test_a_combiner_that_takes_no_weights_is_refused():
    @dataclass(eq=False, repr=False)
    class Own(Blend):
        takes_weights = False

    with pytest.raises(DiariskError, match="Own takes no weights"):
        fitted(Recipe(combine=Own()), two_peoples())


@pytest.mark.parametrize("seed", range(5))
def test_each_row_is_drawn_within_one_of_its_due(seed):
    weight = np.random.default_rng(seed).lognormal(size=200) * (np.arange(200) >= 20)
    assert np.abs(np.bincount(drawn_rows(weight), minlength=200) - 180 * weight / weight.sum()).max() < 1


def test_classical_tests_are_withheld_from_weighted_rows():
    weighted, _, _ = weighted_and_repeated(0)
    paired = compare([weighted], [replace(weighted, risk=weighted.risk[::-1])], 0.3)
    assert np.isnan([paired.delong_p, paired.mcnemar_p]).all()


def test_the_baseline_table_counts_rows_and_weighs_shares():
    table = pd.DataFrame(
        {"sex": ["f", "m"] * 6, "age": range(30, 42), "dm": [0, 0, 1] * 4, "w": [1, 3] * 5 + [1, 23]}
    )
    cohort = cohort_of(table, weight="w")
    rows = baseline("", cohort.schema.columns, cohort.sample, Labels(["all"], np.zeros(12, dtype=int))).rows
    assert rows == [["sex: m", "6 (86%)"], ["age", "41 (35–41)"]]
