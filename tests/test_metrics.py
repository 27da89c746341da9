from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from diarisk import DiariskError
from diarisk.config.compose import compose
from diarisk.config.settings import DataSettings, ScoreSettings
from diarisk.config.standalone import GateSettings
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import bootstrap, estimate, point_values
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.curves import curves
from diarisk.evaluation.gate import champion_check, own_checks
from diarisk.evaluation.metrics import TITLES
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.resampling import Resampling
from diarisk.evaluation.scores import beside_model, point_scores
from diarisk.evaluation.significance import delong_interval, delong_test, mcnemar, wilson
from diarisk.evaluation.subgroups import by_subgroup, subgroup_labels

REFERENCE = pd.read_csv(ROOT / "tests/reference/predictions.csv")
R = pd.read_csv(ROOT / "tests/reference/expected.csv", index_col=0).value
Y = REFERENCE.outcome.to_numpy()
A, B = (Predictions.of(Y, REFERENCE[name].to_numpy(), 0.2) for name in ("risk_a", "risk_b"))


@pytest.mark.parametrize(("name", "scored"), [("a", A), ("b", B)])
def test_values_agree_with_r(name, scored):
    values, cells = point_values(scored), scored.confusion()
    values |= {
        "net_benefit_at_0.2": values["net_benefit"],
        "tp_at_0.2": cells["tp"],
        "fp_at_0.2": cells["fp"],
    }
    _, values["auroc_delong_low"], values["auroc_delong_high"] = delong_interval(Y, scored.risk)
    _, values["sensitivity_wilson_low_at_0.2"], values["sensitivity_wilson_high_at_0.2"] = wilson(
        cells["tp"], Y.sum()
    )
    expected = {key[2:]: value for key, value in R.items() if key.startswith(f"{name}.")}
    assert len(expected) == 13
    assert {key: values[key] for key in expected} == pytest.approx(expected, abs=1e-5)


def test_paired_tests_agree_with_r():
    assert delong_test(Y, A.risk, B.risk) == pytest.approx(
        (R["a_vs_b.delong_z"], R["a_vs_b.delong_p"]), rel=1e-5
    )
    assert mcnemar(A.flagged == Y, B.flagged == Y) == pytest.approx(
        R["a_vs_b.mcnemar_exact_p_at_0.2"], rel=1e-5
    )
    assert compare([A], [B], 0.2).delong_p == pytest.approx(R["a_vs_b.delong_p"], rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_each_resample_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scored = Predictions.of(Y, A.risk, 0.3, rng.permutation(600) // 3, [None, 0.1][seed % 2])
    draws = bootstrap({"": [scored]}, 3, seed)[""].draws
    for counts, found in zip(next(Resampling.of(scored).counts(3, seed)).T, draws.T, strict=True):
        weight, found = (
            {"sample_weight": counts[scored.group] * scored.weight},
            dict(zip(TITLES, found, strict=True)),
        )
        expected = {
            "auroc": metrics.roc_auc_score(Y, A.risk, **weight),
            "average_precision": metrics.average_precision_score(Y, A.risk, **weight),
            "log_loss": metrics.log_loss(Y, A.risk, **weight),
            "brier": metrics.brier_score_loss(Y, A.risk, **weight),
            "sensitivity": metrics.recall_score(Y, scored.flagged, **weight),
            "specificity": metrics.recall_score(Y, scored.flagged, pos_label=0, **weight),
            "ppv": metrics.precision_score(Y, scored.flagged, **weight),
            "npv": metrics.precision_score(Y, scored.flagged, pos_label=0, **weight),
            "accuracy": metrics.accuracy_score(Y, scored.flagged, **weight),
            "f1": metrics.f1_score(Y, scored.flagged, **weight),
        }
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)
        slope = LogisticRegression(alpha=1e-9, tol=1e-9).fit(logit(A.risk)[:, None], Y, **weight).coef_.item()
        assert found["calibration_slope"] == pytest.approx(slope, abs=0.001)


def test_four_people_by_hand():
    scored = Predictions.of(np.array([0, 1, 0, 1]), np.array([0.05, 0.15, 0.3, 0.7]), 0.1)
    assert scored.confusion() == {"tp": 2, "fp": 1, "tn": 1, "fn": 0}
    at = curves(scored).by_threshold.query("threshold == 0.1").iloc[0]
    assert (at.sensitivity, at.specificity) == (1, 0.5)
    assert estimate([scored])["sensitivity"] == pytest.approx((1, 0.3424, 1), abs=1e-4)


def test_net_benefit_by_hand():
    scored = Predictions.of(
        np.repeat([1, 1, 0, 0], [15, 5, 20, 60]), np.repeat([0.6, 0.1, 0.2, 0.1], [15, 5, 20, 60]), 0.2
    )
    values, at = point_values(scored), curves(scored).by_threshold.query("threshold == 0.2").iloc[0]
    assert (
        values["net_benefit"],
        values["net_benefit_treat_all"],
        at.net_benefit,
        at.treat_all,
    ) == pytest.approx((0.1, 0, 0.1, 0))


def test_identical_predictions_differ_by_exactly_nothing():
    paired = compare([A], [A], 0.2)
    assert set(paired.difference.values()) == {(0, 0, 0)}
    assert (paired.delong_p, paired.mcnemar_p) == (1, 1)
    assert all(found.low < found.value < found.high for found in estimate([A]).values())


def test_repeats_are_averaged_not_pooled():
    both = Predictions.joined([A, replace(B, repeat=B.repeat + 1)])
    assert point_values(both)["auroc"] == pytest.approx((R["a.auroc"] + R["b.auroc"]) / 2)


def test_copied_visits_do_not_narrow_the_interval():
    visits = Predictions.of(np.tile(Y, 4), np.tile(A.risk, 4), 0.2, np.tile(np.arange(600), 4))
    assert estimate([visits])["auroc"] == pytest.approx(estimate([A])["auroc"])
    assert estimate([A])["auroc"][1:] == pytest.approx(
        (R["a.auroc_delong_low"], R["a.auroc_delong_high"]), abs=0.005
    )
    assert np.isnan(compare([visits], [visits], 0.2).delong_p)


def test_the_best_of_many_random_trials_is_corrected_to_chance():
    naive, corrected = [], []
    for rng in map(np.random.default_rng, range(20)):
        y = rng.integers(2, size=100)
        trials = sorted(
            (Predictions.of(y, rng.uniform(0.4, 0.6, 100), 0.5) for _ in range(20)),
            key=lambda one: metrics.log_loss(y, one.risk),
        )
        naive.append(point_values(trials[0])["auroc"])
        corrected.append(estimate(trials, 100)["auroc"].value)
    assert np.mean(naive) > 0.58
    assert 0.47 < np.mean(corrected) < 0.53


def test_subgroups_are_banded_and_small_ones_get_no_figure():
    table = pd.DataFrame({"Age": np.append(np.arange(595) % 45 + 20, [70] * 5), "other": 1})
    young, middle, old = by_subgroup([A], subgroup_labels(table, DataSettings(), A.group), 100, 0)
    assert [one.level for one in (young, middle, old)] == ["under 45", "45 to under 65", "65 and over"]
    assert young.metrics["auroc"].value == pytest.approx(
        metrics.roc_auc_score(Y[table.Age < 45], A.risk[table.Age < 45])
    )
    assert (old.rows, old.metrics) == (5, None)


def test_a_point_score_by_hand():
    score = ScoreSettings("S", 3, {"age": [[40, 1], [60, 3]], "male": [[1, 1]], "inactive": [[1, 1]]})
    table = pd.DataFrame({"years": [39, 40, 60, None], "sex": ["M", "F", "m", "M"]})
    (points,) = point_scores(table, DataSettings(score_items={"age": "years", "male": "sex=M"}), {"s": score})
    assert (points.title, points.points.tolist()) == ("S (modified)", [1, 1, 4, 1])
    found = beside_model(
        points, [Predictions.of(np.array([0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.4]), 0.5)], 100, 0
    )
    assert (found.metrics["auroc"].value, found.metrics["sensitivity"].value, found.auroc_gain.value) == (
        0.75,
        0.5,
        0.25,
    )


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        ({}, []),
        ({"auroc": Estimate(0.6, 0.5, 0.7)}, ["AUROC"]),
        ({"calibration_slope": Estimate(np.nan, np.nan, np.nan)}, ["Calibration slope"]),
        ({"observed_over_expected": Estimate(1.3, 1.2, 1.4)}, ["Observed over expected"]),
        ({"sensitivity": Estimate(0.74, 0.7, 0.8)}, ["Sensitivity"]),
        ({"net_benefit_treat_all": Estimate(0.2, 0.1, 0.3)}, ["Net benefit"]),
    ],
)
def test_each_check_of_the_gate_can_fail(change, failing):
    assert [
        check.name
        for check in own_checks(estimate([A], 100) | change, 0.8, GateSettings())
        if not check.passed
    ] == failing


def test_an_inconclusive_difference_does_not_pass():
    assert not champion_check(Estimate(-0.01, -0.04, 0.02), GateSettings()).passed
    assert champion_check(Estimate(0.002, -0.004, 0.008), GateSettings()).passed


def test_a_score_asks_what_a_column_in_other_codes_means():
    table = pd.DataFrame(
        {"age": [30, 65], "band": [2, 9], "bmi": [22, 31], "sex": [1, 2], "told": ["no", "Yes"]}
    )

    def points(**items):
        data = DataSettings(score_items={"age": "age", "bmi": "bmi", "hypertension": "told"} | items)
        return point_scores(table, data, compose().score)[0].points.tolist()

    assert points(male="sex=1") == [1, 6]
    with pytest.raises(DiariskError, match=r"condition that means yes, as in data\.score_items\.male=sex=1"):
        points(male="sex")
    with pytest.raises(DiariskError, match="band is at most 9"):
        points(male="sex=1", age="band")
