"""Risks and figures from a follow-up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cohort_of, command, on_file, results, succeed
from scipy.special import expit

import diarisk
from benchmarks.simulated_weights import FOLLOW_UP, followed
from diarisk.config.settings import ValidationSettings
from diarisk.data.sample import Ending, FollowUp
from diarisk.evaluation.bootstrap import bootstrap, point_values
from diarisk.evaluation.incidence import risk_groups
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.validation import plan, validate
from diarisk.models.censoring import WEIGHT_LIMIT, cross_fitted_weights, kaplan_meier_weights
from diarisk.models.crossfit import fitted
from diarisk.models.recipe import Recipe
from diarisk.serve.records import answer

TABLE = pd.read_csv(ROOT / "tests/reference/follow_up.csv")
R = pd.read_csv(ROOT / "tests/reference/follow_up_expected.csv", index_col=0).value
NAMED = ["data.time=years", "data.horizon=5", "data.competing=[died=1]"]


def as_r_scores(name, table=TABLE, competing=("event=2",)):
    sample = cohort_of(table, "event", time="years", horizon=5, competing=list(competing)).sample
    weights = kaplan_meier_weights(sample.follow_up, sample.weight)
    return Predictions.of_sample(sample, weights, table[f"risk_{name}"].to_numpy(), 0.2), sample.follow_up


def test_values_and_standard_errors_agree_with_r():
    scored = {name: as_r_scores(name)[0] for name in "ab"}
    draws = bootstrap({name: [one] for name, one in scored.items()}, 4000, 0)
    for name, one in scored.items():
        values = point_values(one)
        assert (values["auroc"], values["brier"]) == pytest.approx(
            (R[f"auroc_{name}"], R[f"brier_{name}"]), abs=1e-6
        )
        assert draws[name].draws[0].std() == pytest.approx(R[f"auroc_se_{name}"], rel=0.1)
    assert (draws["b"] - draws["a"]).draws[0].std() == pytest.approx(R.auroc_b_minus_a_se, rel=0.1)
    assert scored["a"].prevalence == pytest.approx(R.incidence, abs=1e-6)
    assert point_values(scored["a"])["observed_over_expected"] == pytest.approx(
        R.observed_over_expected_a, abs=1e-6
    )
    dead_left, _ = as_r_scores("a", TABLE.assign(event=TABLE.event % 2), ())
    assert dead_left.prevalence == pytest.approx(R.incidence_if_death_is_censored, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_with_tied_times_and_weights_the_incidence_is_aalen_and_johansens(seed):
    rng = np.random.default_rng(seed)
    years, ending, weight = rng.integers(1, 7, 200), rng.integers(1, 4, 200), rng.uniform(1, 5, 200)
    ending[(years > 5) | ((years == 5) & (ending == Ending.LEFT))] = Ending.FOLLOWED
    free, incidence = 1.0, 0.0
    for year in range(1, 6):
        case, death = (
            weight[(years == year) & (ending == one)].sum() / weight[years >= year].sum() for one in (1, 2)
        )
        free, incidence = free * (1 - case - death), incidence + free * case
    weights = kaplan_meier_weights(FollowUp(np.minimum(years, 5.0), ending, 5), weight)
    assert np.average(ending == Ending.CASE, weights=weights.outcome) == pytest.approx(incidence)


def test_the_risk_groups_add_up_to_the_cohort():
    groups = risk_groups(*as_r_scores("a"), 0)
    rows = [group.at_risk[0] for group in groups]
    assert np.average([group.observed.value for group in groups], weights=rows) == pytest.approx(R.incidence)
    assert np.sum([group.at_risk for group in groups], axis=0).tolist() == [
        (TABLE.years >= k).sum() for k in range(6)
    ]
    assert all(group.observed.low < group.incidence[-1] < group.observed.high for group in groups)


@pytest.fixture(scope="module")
def selective():
    """Large enough that chance moves each ratio by about 1.5%."""
    table, truth = followed(100_000, np.random.default_rng(0))
    groups = [truth > 0, (table.age >= 65).to_numpy(), truth > np.quantile(truth, 0.8)]
    return cohort_of(table, **FOLLOW_UP).sample, truth, groups


def test_risks_are_right_where_the_sick_leave_sooner_and_the_old_die_first(selective):
    sample, truth, groups = selective
    unmodelled = replace(
        sample, weight=kaplan_meier_weights(sample.follow_up, sample.weight).outcome, follow_up=None
    )
    ours, naive = (
        expit(fitted(diarisk.RiskEnsemble(folds=2), rows).log_odds(sample.values))
        for rows in (sample, unmodelled.rows(sample.known))
    )
    assert [ours[rows].sum() / truth[rows].sum() for rows in groups] == pytest.approx([1, 1, 1], abs=0.05)
    assert naive[groups[2]].sum() / truth[groups[2]].sum() > 1.05


def test_the_true_risks_are_judged_right_there(selective):
    sample, truth, groups = selective
    ours, naive = (
        [
            point_values(Predictions.of_sample(sample, weights, truth, 0.2).where(rows))[
                "observed_over_expected"
            ]
            for rows in groups
        ]
        for weights in (cross_fitted_weights(sample), kaplan_meier_weights(sample.follow_up, sample.weight))
    )
    assert ours == pytest.approx([1, 1, 1], abs=0.05)
    assert naive[2] < 0.95


def test_extreme_weights_are_kept_in_check(monkeypatch):
    table, truth = followed(5000, np.random.default_rng(0), selective=3)
    table.loc[truth.argmax(), ["years", "dm", "died"]] = [6, 0, 0]  # who was least likely to stay
    sample = cohort_of(table, **FOLLOW_UP).sample
    weights, plain = cross_fitted_weights(sample), kaplan_meier_weights(sample.follow_up, sample.weight)
    monkeypatch.setattr("diarisk.models.censoring.WEIGHT_LIMIT", np.inf)
    assert (
        weights.outcome.max()
        <= WEIGHT_LIMIT * plain.outcome.max()
        < cross_fitted_weights(sample).outcome.max()
    )


def test_random_outcomes_validate_at_chance_though_leaving_follows_the_predictors():
    aurocs = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = followed(1500, rng)[0].drop(columns="died")
        onset, leaving = rng.exponential(25, 1500), rng.exponential(8 * np.exp((100 - table.glucose) / 25))
        cohort = cohort_of(
            table.assign(years=np.minimum(onset, leaving), dm=onset < leaving), time="years", horizon=5
        )
        aurocs.append(
            point_values(validate(Recipe(), cohort, plan(cohort, ValidationSettings(), seed))["model"])[
                "auroc"
            ]
        )
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.03)


def test_a_test_rows_follow_up_does_not_reach_its_folds_model():
    cohort = cohort_of(followed(1000, np.random.default_rng(0))[0], **FOLLOW_UP)
    protocol, follow_up = plan(cohort, ValidationSettings(kind="holdout"), 0), cohort.sample.follow_up
    tested = np.isin(np.arange(1000), protocol.tested)
    changed = FollowUp(
        np.where(tested, 0.1, follow_up.years), np.where(tested, Ending.LEFT, follow_up.ending), 5
    )
    before, after = (
        validate(Recipe(), one, protocol)["model"].risk
        for one in (cohort, replace(cohort, sample=replace(cohort.sample, follow_up=changed)))
    )
    assert np.array_equal(before, after)


def test_a_follow_up_from_training_to_scoring():
    table, later = (followed(2500, np.random.default_rng(seed))[0] for seed in (0, 1))
    table.to_csv("cohort.csv", index=False)
    later.to_csv("later.csv", index=False)
    later.assign(days=365.25 * later.pop("years")).to_csv("days.csv", index=False)
    ran = succeed("train", *on_file("cohort.csv", *NAMED, "model=logistic", "out=out"))
    study, early = results("out"), table[table.years <= 5]
    assert study["flow"] == {
        "cases": early.dm.sum(),
        "competing": early.died.sum(),
        "left": len(early) - early.dm.sum() - early.died.sum(),
        "others": 2500 - len(early),
        "unknown": 0,
    }
    assert sum(study["confusion"].values()) == 2500 - study["flow"]["left"]
    assert "developed diabetes within 5 years" in ran.out
    assert all(
        words in Path("out/report.html").read_text() for words in ("Died first", "Observed within 5 years")
    )
    assert Path("out/figures/cumulative_incidence.pdf").exists()

    model = diarisk.load("cohort/1")
    assert (model.horizon, "within 5 years" in repr(model)) == (5, True)
    assert answer(model, table.iloc[0].to_dict(), False)["horizon_years"] == 5
    for _ in range(2):
        assert "within 5 years" in succeed("predict", "cohort/1", "later.csv", "--out", "risks.csv").out
    assert set(pd.read_csv("risks.csv").horizon_years) == {5}

    succeed("validate", "cohort/1", "later.csv", "--out", "later")
    assert "--time" in command("validate", "cohort/1", "days.csv").err
    assert "wrong-time-unit" in command("validate", "cohort/1", "days.csv", "--time", "days").err
    succeed("validate", "cohort/1", "days.csv", "--time", "days", "--time-unit", "days", "--out", "days")
    assert results("days")["metrics"]["auroc"] == pytest.approx(results("later")["metrics"]["auroc"])


@pytest.mark.usefixtures("no_figures")
def test_models_are_paired_only_at_one_horizon():
    followed(2500, np.random.default_rng(0))[0].to_csv("cohort.csv", index=False)
    given = on_file("cohort.csv", *NAMED, "model=logistic")
    succeed("train", *given)
    succeed("train", "-m", *given, "data.drop=[sbp]", "sweep=logistic", "sweep.trials=2")
    succeed("train", *given, "data.horizon=3")
    assert "Minus cohort/" in succeed("compare", "cohort/1", "cohort/2").out
    assert "no paired figure" in succeed("compare", "cohort/1", "cohort/3").out
    succeed("promote", "cohort/1")
    assert "Log loss over the champion" in command("promote", "cohort/2").out
    refused = command("promote", "cohort/3")
    assert (refused.code, "Same horizon" in refused.out) == (1, True)


@pytest.mark.usefixtures("no_figures")
def test_a_model_does_not_rank_higher_for_knowing_less_about_who_leaves():
    rng = np.random.default_rng(0)
    sick = rng.random(4000) < 0.4
    onset, leaving = rng.exponential([np.where(sick, 25, 60), np.where(sick, 2.5, 200)])
    years = np.minimum(np.minimum(onset, leaving), 6)
    table = pd.DataFrame(
        {"x": rng.normal(size=4000), "sick": 1 * sick, "years": years, "dm": 1 * (onset == years)}
    )
    table.to_csv("cohort.csv", index=False)
    given = on_file("cohort.csv", *NAMED[:2], "model=logistic")
    board = succeed("train", "-m", *given, "data.drop=[sick],[x]").out
    blind, informed = (diarisk.load(f"cohort/{k}").card.metrics["log_loss"].value for k in (1, 2))
    assert blind < informed  # each under its own weights
    for ranking in (board, succeed("compare", "cohort/1", "cohort/2").out):
        assert ranking.rindex("cohort/2") < ranking.rindex("cohort/1")
