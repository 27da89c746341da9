"""A blank value gives the risk that follows from what is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import PUBLIC, QUICK, ROOT, clinic, cohort_of, needs_public_data, results
from scipy.special import expit
from sklearn.metrics import log_loss

import diarisk
from diarisk import RiskEnsemble
from diarisk.explain.shapley import contributions
from diarisk.models.blanks import averaging
from diarisk.models.centres import typical_rows
from diarisk.models.combiners import Stack
from diarisk.models.crossfit import fitted
from diarisk.models.impute import Fill, MissForest
from diarisk.models.learners.additive import Logistic
from diarisk.models.learners.classic import NaiveBayes
from diarisk.models.per_group import PerGroup
from diarisk.models.recipe import Recipe
from diarisk.scoring.format_1 import unaveraged
from diarisk.scoring.parts.base import Risk

FORMAT_1 = ROOT / "tests/fixtures/format_1"


class Truth(Risk):
    """A skewed laboratory value, which rises with the first column, decides most of the risk."""

    def log_odds(self, values):
        return -4.5 + 0.5 * values[:, 0] + 1.5 * values[:, 1] + values[:, 2]

    def table(self, rows, seed):
        rng = np.random.default_rng(seed)
        first = rng.normal(size=rows)
        table = pd.DataFrame({"first": first, "lab": np.exp(0.4 * first + 0.5 * rng.normal(size=rows))})
        table["smoker"] = (rng.random(rows) < 0.3).astype(int)
        return table.assign(dm=rng.random(rows) < expit(self.log_odds(table.to_numpy())))

    def without_lab(self, values):
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        labs = np.exp(0.4 * values[:, [0]] + 0.5 * nodes)
        return expit(-4.5 + 0.5 * values[:, [0]] + 1.5 * labs + values[:, [2]]) @ weights / weights.sum()


def test_the_average_is_the_integral_over_the_unknown_value():
    model = averaging(Truth(), cohort_of(Truth().table(20_000, 0)).sample)
    rows = np.array([[first, np.nan, smoker] for first in (-1.5, -0.5, 0.5, 1.5) for smoker in (0, 1)])
    np.testing.assert_allclose(expit(model.log_odds(rows)), Truth().without_lab(rows), rtol=0.1)


def test_a_blank_category_is_averaged_too():
    model = averaging(Truth(), cohort_of(Truth().table(20_000, 0)).sample)
    no, yes, blank = expit(model.log_odds(np.array([[0, 1, 0], [0, 1, 1], [0, 1, np.nan]])))
    assert blank == pytest.approx(0.7 * no + 0.3 * yes, rel=0.1)


@pytest.mark.parametrize(("factors", "share"), [(1, 0.03), (10, 0.01)])
def test_a_blank_rare_factor_is_not_read_as_no(factors, share):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((20_000, factors)) < share).assign(age=rng.normal(size=20_000))
    y = rng.logistic(-3.5 + 0.7 * table.age + 3 * table.iloc[:, :-1].sum(axis=1)) > 0
    model = Recipe().fit(table, y)
    blank = table.head(2000).astype(float) * [*[np.nan] * factors, 1]
    averaged, as_no = (y.mean() / model.predict_proba(rows)[:, 1].mean() for rows in (blank, blank.fillna(0)))
    assert 0.85 < averaged < 1.15 < as_no


@pytest.mark.parametrize(
    "recipe",
    [
        RiskEnsemble(),
        Recipe(impute=Fill()),
        Recipe(impute=MissForest(trees=3)),
        Recipe({"a": Logistic(), "b": NaiveBayes()}, Stack(Logistic())),
        PerGroup("smoker"),
    ],
)
def test_no_recipe_reads_a_blank_as_healthy(recipe):
    sample, new = (cohort_of(Truth().table(rows, rows)).sample for rows in (3000, 20_000))
    blank = new.values * [1, np.nan, 1]
    model = fitted(recipe, sample).part
    risk, best = expit(model.log_odds(blank)), Truth().without_lab(blank)
    shapley = contributions(model, blank[:9], typical_rows(sample, 8))
    np.testing.assert_allclose(expit(shapley.base + shapley.values.sum(axis=1)), risk[:9])
    assert 0.85 < best.sum() / risk.sum() < 1.15
    assert log_loss(new.y, risk) < log_loss(new.y, best) + 0.01


@needs_public_data
def test_blank_laboratory_values_on_nhanes():
    labs = ["fasting_glucose_mg_dl", "hba1c_pct", "hdl_mg_dl"]
    table = pd.read_csv(PUBLIC / "nhanes.csv").dropna(subset="diabetes_diagnosed")
    X, y, test = table[["age", "sex", "bmi", *labs]], table.diabetes_diagnosed, table.seqn % 2 == 0
    model = RiskEnsemble().fit(X[~test], y[~test])
    for blank in (labs[:1], labs[1:2], labs):
        risk = model.predict_proba(X[test].assign(**dict.fromkeys(blank, np.nan)))[:, 1]
        refitted = RiskEnsemble().fit(X[~test].drop(columns=blank), y[~test]).predict_proba(X[test])
        assert 0.85 < y[test].sum() / risk.sum() < 1.15
        assert log_loss(y[test], risk) < log_loss(y[test], refitted) + 0.01


def test_gaps_that_were_common_keep_their_meaning():
    table = clinic(600)
    table.loc[(table.dm == 1) & (table.index % 2 == 0), "glucose"] = np.nan
    model = RiskEnsemble().fit(table.drop(columns="dm"), table.dm)
    assert model.predict_proba(table.assign(glucose=np.nan))[:, 1].mean() > 0.7


def test_a_box_that_is_seldom_left_unticked_keeps_its_meaning():
    table = clinic(2000)
    table["fasted"] = np.where((table.dm == 1) & (table.index % 10 == 0), None, "yes")
    model = Recipe().fit(table.drop(columns="dm"), table.dm)
    ticked, blank = (model.predict_proba(table.assign(fasted=box))[:, 1].mean() for box in ("yes", None))
    assert blank > 2 * ticked


@pytest.mark.parametrize("seed", range(8))
def test_any_gaps_in_any_shape_give_a_risk_that_is_the_rows_own_and_is_explained(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([30, 80, 400]), rng.choice([1, 4, 90])
    noise = pd.DataFrame(rng.normal(size=(rows, width)).round(rng.integers(3)))
    table = pd.concat([clinic(rows, seed), noise.mask(rng.random(noise.shape) < 0.02)], axis=1)
    sample = cohort_of(table.assign(twice=table.age * 2)).sample
    model = fitted(Recipe(prevalence=0.1), sample).part
    values = np.where(rng.random(sample.values.shape) < rng.random((len(sample), 1)), np.nan, sample.values)[
        :30
    ]
    log_odds = model.log_odds(values)
    assert np.isfinite(log_odds).all()
    np.testing.assert_allclose([model.log_odds(row[None])[0] for row in values], log_odds, atol=1e-9)
    shapley = contributions(model, values, typical_rows(sample, 8))
    np.testing.assert_allclose(shapley.base + shapley.values.sum(axis=1), log_odds, atol=1e-9)


def test_the_copula_of_a_wide_table_does_not_span_its_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 200))).assign(dm=np.arange(50) % 2)
    model = fitted(Recipe(), cohort_of(table).sample).part
    assert model.cases.axes.shape == model.others.axes.shape == (200, 10)


def test_the_copulas_do_not_single_out_the_correlations_of_a_few_cases():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 10))).assign(dm=np.arange(500) < 20)
    model = fitted(Recipe(), cohort_of(table).sample).part
    np.testing.assert_allclose(model.cases.variances, model.others.variances)


def test_the_note_names_every_unknown_value_and_the_report_says_what_each_costs(no_figures):
    table = clinic(600).assign(boxed=np.where(np.arange(600) % 3, "yes", None))
    codes = {"zero_is_missing": ["glucose"], "missing_codes": {"smoking": ["refused"]}}
    study = diarisk.train(table, "dm", model="logistic", overrides=QUICK, **codes)
    rows = pd.DataFrame(
        [
            [50, 30, 120, "male", "never", None],
            [50, None, 0, "male", "never", "yes"],
            [85, 30, None, None, "Refused", "yes"],
        ],
        columns=table.columns.drop("dm"),
    )
    scored = diarisk.load(study.version).predict(rows)
    assert scored.risk.notna().all()
    assert scored.note.tolist() == [
        "",
        "Unknown: bmi, glucose (given as 0).",
        "age is outside the range seen in training (25 to 79). "
        "Unknown: glucose, sex, smoking (given as refused).",
    ]
    explanation = study.model.explain(rows)
    np.testing.assert_allclose(expit(explanation.base_values + explanation.values.sum(axis=1)), scored.risk)

    costs = pd.DataFrame(results(study.out)["blanks"]).set_index("predictor")
    assert (costs.index[0], len(costs)) == ("glucose", 5)
    assert costs.auroc_change["glucose"] < -0.05 < costs.auroc_change["sex"]
    assert costs.mean_risk_ratio["glucose"] == pytest.approx(1, abs=0.1)
    assert f"{costs.log_loss_change['glucose']:+.3f}" in Path(study.out, "report.html").read_text()


def test_format_1_refuses_a_seldom_missing_value_that_matters():
    """The cascade's selection dropped sex, and its training rows often lacked smoking."""
    row = {"age": 60, "bmi": 30, "glucose": 120, "sex": "male", "smoking": "never"}
    rows = pd.DataFrame([row, *(row | {name: None} for name in ("glucose", "sex", "smoking"))])
    scored = diarisk.load(FORMAT_1 / "cascade").predict(rows)
    assert scored.risk.isna().tolist() == scored.flagged.isna().tolist() == [False, True, False, False]
    assert "retrain" in scored.note[1]
    assert scored.risk[2] == scored.risk[0]


@pytest.mark.parametrize(("gaps", "refused"), [(16, ("steroids", "lab")), (60, ("steroids",))])
def test_format_1_finds_a_rare_factor_and_a_gap_that_was_not_learnt(gaps, refused):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"steroids": np.arange(300) < 6, "lab": rng.lognormal(size=300), "noise": rng.random(300)}
    )
    table.loc[300 - gaps :, "lab"] = np.nan
    cohort = cohort_of(table.assign(dm=np.arange(300) % 2))

    class ReadsBlankAsMedian(Risk):
        def log_odds(self, values):
            return np.where(np.isnan(values), [0, 1, 0.5], values) @ [3, 1, 0.1] - 4

    background = typical_rows(cohort.sample, 32)
    assert unaveraged(cohort.schema, ReadsBlankAsMedian(), background, 300) == refused
