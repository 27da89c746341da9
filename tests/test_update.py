"""Recalibrating a frozen model, and moving its threshold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, clinic, command, on_file, results, succeed
from scipy.special import expit, logit

import diarisk
from benchmarks.simulated_weights import FOLLOW_UP, followed, surveyed
from diarisk import DiariskError
from diarisk.tracking.store import open_store


def north(rows=1500, seed=5):
    """A site at which only two in five of the cases would have had diabetes."""
    table = clinic(rows, seed)
    case = (table.dm == 1) & (np.random.default_rng(seed).random(rows) < 0.4)
    return table.assign(
        patient=[f"N{seed}-{k}" for k in range(rows)], dm=np.where(case, "Diabetic", "Healthy")
    )


def test_an_update_from_its_cohort_to_champion(trained):
    succeed("promote", "clinic/1", "--force", "test")
    north().to_csv("north.csv", index=False)
    succeed("update", "clinic", "north.csv", "--out", "out")
    found, old, new = results("out"), diarisk.load("clinic/1"), diarisk.load("clinic@challenger")
    assert (found["model"], found["parent"], new.card.parent) == ("clinic/3", "clinic/1", "clinic/1")
    assert open_store().client.get_model_version("clinic", "3").tags["parent"] == "clinic/1"
    assert found["parent_metrics"]["observed_over_expected"]["high"] < 0.6
    assert found["metrics"]["auroc"] == found["parent_metrics"]["auroc"]

    later = north(4000, 6)
    risk = new.predict(later).risk
    np.testing.assert_allclose(
        risk, expit(found["intercept"] + found["slope"] * logit(old.predict(later).risk)), atol=1e-9
    )
    explanation = new.explain(later.head(5))
    np.testing.assert_allclose(expit(explanation.base_values + explanation.values.sum(axis=1)), risk[:5])
    judged = diarisk.validate(new, later)["metrics"]
    assert judged["observed_over_expected"]["value"] == pytest.approx(1, abs=0.15)
    assert judged["sensitivity"]["value"] == pytest.approx(0.85, abs=0.05)

    both = pd.concat([pd.read_csv("clinic.csv"), north()])
    assert diarisk.validate(new, both.assign(patient=range(10**6, 10**6 + 2100)))["seen_in_training"] == 2100
    assert "pass   Log loss over the champion" in command("promote", "clinic@challenger").out
    assert [(one.model, one.rows) for one in new.card.history] == [("clinic/1", 600), ("clinic/1", 1500)]
    assert "clinic/1" in Path("out/report.html").read_text()


def test_training_rows_do_not_count_towards_an_update(trained):
    both = pd.concat([pd.read_csv("clinic.csv"), north(500)])
    assert diarisk.update("clinic/2", both)["rows"] == 500
    with pytest.raises(DiariskError, match="too few"):
        diarisk.update("clinic/2", pd.read_csv("clinic.csv"))
    with pytest.raises(DiariskError, match="bmi is not a plain number"):
        diarisk.update("clinic/2", north(200).assign(bmi="31 kg/m2"))


def test_an_update_knows_its_cohort_although_every_row_matches_by_chance(no_figures):
    first, second, third = (clinic(600, seed)[["sex", "smoking", "dm"]] for seed in range(3))
    diarisk.train(first, "dm", name="a", model="logistic", overrides=QUICK)
    diarisk.update("a/1", second, method="intercept")
    assert [diarisk.validate("a/2", table)["rows"] for table in (second, third)] == [0, 600]


def test_a_downloaded_model_is_updated_without_its_store():
    found = diarisk.update(ROOT / "tests/fixtures/format_1/ensemble", clinic(600, 7).dropna(), name="north")
    assert found["model"] == "north/1"
    codes = [one["code"] for one in diarisk.validate("north/1", clinic(300, 8).dropna())["findings"]]
    assert "overlap-not-checked" in codes


@pytest.mark.parametrize("source", [[], ["clinic.csv"]])
def test_moving_a_threshold_is_as_good_as_retraining(trained, no_figures, source):
    succeed("update", "clinic/2", *source, "--threshold", 0.4, "--out", "moved")
    same = on_file("clinic.csv", "data.positive=Diabetic", "data.id=patient", "model=logistic")
    same.remove("validation.resamples=200")
    succeed("train", *same, "threshold=fixed", "threshold.risk=0.4", "out=again")
    assert results("moved")["metrics"] == results("again")["metrics"]
    pd.testing.assert_frame_equal(*(diarisk.load(f"clinic/{k}").predict(north(50)) for k in (3, 4)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a cohort"),
        (["--sensitivity", "0.9"], "Name a cohort"),
        (["--waive", "site"], "no condition on site"),
        (["--threshold", "20"], "between 0 and 1"),
        (["--threshold", "0.2", "--sensitivity", "0.9"], "not both"),
    ],
)
def test_mistakes_register_nothing(trained, arguments, words):
    ran = command("update", "clinic/2", *arguments)
    assert (ran.code, words in ran.err, diarisk.load("clinic@challenger").label) == (2, True, "clinic/2")


def test_a_follow_up_is_recalibrated_to_its_true_risks(no_figures):
    rng = np.random.default_rng(0)
    slower = followed(2500, rng)[0].assign(years=lambda table: 2 * table.years)
    diarisk.train(slower, "dm", name="a", model="logistic", overrides=QUICK, **FOLLOW_UP)
    table, truth = followed(30_000, rng)
    diarisk.update("a/1", table)
    old, new = (diarisk.load(f"a/{k}").predict(table).risk.mean() / truth.mean() for k in (1, 2))
    assert old < 0.7
    assert new == pytest.approx(1, abs=0.05)


def test_a_survey_is_recalibrated_to_its_population(no_figures):
    rng, design = np.random.default_rng(0), {"weight": "wt", "cluster": "psu", "strata": "stratum"}
    first = surveyed(10, 50, rng)[0].drop(columns=list(design.values()))
    diarisk.train(first, "dm", name="a", model="logistic", overrides=QUICK)
    table = surveyed(30, 60, rng)[0]
    diarisk.update("a/1", table, method="intercept", **design)
    risk = diarisk.load("a/2").predict(table).risk
    assert np.average(risk, weights=table.wt) == pytest.approx(np.average(table.dm, weights=table.wt))
    later = surveyed(30, 60, rng)[0]
    assert diarisk.validate("a/2", later)["prevalence"] == pytest.approx(
        np.average(later.dm, weights=later.wt)
    )


def test_a_model_that_is_updated_on_a_follow_up_takes_its_horizon(no_figures):
    rng = np.random.default_rng(0)
    first = followed(600, rng)[0].drop(columns=["years", "died"])
    diarisk.train(first, "dm", name="a", model="logistic", overrides=QUICK)
    diarisk.update("a/1", followed(1500, rng)[0], **FOLLOW_UP)
    assert diarisk.load("a/2").card.condition == "diabetes within 5 years"
    assert diarisk.validate("a/2", followed(600, rng)[0])["flow"]["left"] > 0
