"""What is known about the real cohorts."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import PIMA, PUBLIC, QUICK, cohort_of, command, findings_of, needs_public_data, results, succeed

import diarisk
from diarisk.config.compose import compose
from diarisk.data.reading.reader import read_table
from diarisk.evaluation.evidence import Evidence
from diarisk.workflows.audit import read_and_audit


def public(*values):
    return pytest.param(*values, marks=needs_public_data)


@pytest.fixture(autouse=True)
def fetched():
    Path("data").symlink_to(PUBLIC)


@pytest.mark.parametrize(
    ("name", "rows", "events", "predictors"),
    [
        ("pima", 768, 268, 8),
        ("nhanes_2017", 5014, 994, 15),
        public("early_stage", 251, 173, 16),
        public("frankfurt", 744, 253, 8),
        public("nhanes", 15911, 3008, 19),
        public("nhanes_mexican", 2509, 396, 17),
        public("nhanes_undiagnosed", 13781, 878, 11),
        public("nhanes_labs", 15911, 3008, 17),
    ],
)
def test_each_dataset_has_its_size_and_stops_nothing(name, rows, events, predictors):
    found = read_and_audit(compose([f"data={name}"]))
    assert (found.cohort.sample.values.shape, found.cohort.events, found.stops) == (
        (rows, predictors),
        events,
        [],
    )
    assert found.cohort.sample.patients == rows
    assert not {"typing-slip", "site-holds-the-cases"} & {finding.code for finding in found.findings}


@needs_public_data
def test_the_packaged_pima_is_the_public_one():
    pd.testing.assert_frame_equal(pd.read_csv(PIMA), pd.read_csv("data/pima.csv"))


@needs_public_data
def test_the_columns_that_define_nhanes_diabetes_stop_the_study():
    found = findings_of(pd.read_csv("data/nhanes.csv").assign(copy=lambda table: table.diabetes), "diabetes")
    assert found["gives-outcome-away"] == ["fasting_glucose_mg_dl", "hba1c_pct", "diabetes_diagnosed", "copy"]
    assert found["survey-design"] == ["fasting_weight_2yr", "psu", "stratum"]


@needs_public_data
def test_nagala_stops_on_its_follow_up_and_on_nothing_else():
    ran = command("train", "data.path=data/nagala.csv", "data.target=Incident DM 0/1", "out=out")
    assert (ran.code, 'data.drop=["Follow up duration, days"]' in ran.err) == (2, True)
    stops = [finding["columns"] for finding in results("out")["findings"] if finding["severity"] == "stop"]
    assert stops == [["Follow up duration, days"]]


@needs_public_data
def test_brfss_repeats_by_chance():
    table = read_table(Path("data/brfss2015.csv.gz")).table
    for columns in (table.columns, ["Diabetes_binary", "HighBP", "BMI", "Age"]):
        found = findings_of(table[columns], "Diabetes_binary")
        assert set(found) == {"chance-repeats"}


@needs_public_data
@pytest.mark.parametrize(
    ("file", "target", "positive", "copied"),
    [("early_stage.csv", "class", "Positive", True), ("brfss2015.csv.gz", "Diabetes_binary", None, False)],
)
def test_overlap_between_random_halves(file, target, positive, copied):
    table = pd.read_csv(f"data/{file}").sample(frac=1, random_state=0)
    first = cohort_of(table.iloc[::2], target, positive=positive)
    matches = Evidence.of(first, []).rows_seen(first.schema, first.schema.conform(table.iloc[1::2]).values)
    assert matches.rows.mean() > 0.1
    assert matches.beyond_chance == copied


@needs_public_data
def test_frankfurt_is_no_external_cohort_for_pima(no_figures):
    succeed("train", "model=logistic", *QUICK)
    assert (
        "1,981 of 2,000 rows were seen in training"
        in succeed("validate", "pima/1", "frankfurt", "--out", "out").out
    )
    assert "too-few-to-judge" in {finding["code"] for finding in results("out")["findings"]}
    patients = pd.read_csv(PIMA).iloc[[0, 0, 0]].assign(Glucose=[5.5, 28, 400])
    assert diarisk.load("pima/1").predict(patients).flagged.tolist() == [pd.NA, pd.NA, True]


@needs_public_data
def test_later_nhanes_cycles_are_external(no_figures):
    succeed("train", "data=nhanes_labs", "model=logistic", "data.sample=[cycle!=2015-2016|2017-2018]", *QUICK)
    succeed("validate", "nhanes_labs/1", "nhanes", "--where", "cycle=2015-2016|2017-2018", "--out", "out")
    found = results("out")
    assert (found["seen_in_training"], found["findings"]) == (0, [])
    assert found["metrics"]["auroc"]["low"] > 0.8
    assert Path("out/figures/calibration.png").exists()
