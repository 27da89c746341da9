"""Another site's names, units and codes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import PIMA, QUICK, clinic, cohort_of, command, results, succeed

import diarisk
from diarisk import DiariskError
from diarisk.config.settings import DataSettings
from diarisk.data.conditions import rows_meeting
from diarisk.data.schema import read_columns
from diarisk.data.translation import translated


def patients(rows, seed):
    return clinic(rows, seed).assign(waist_cm=np.random.default_rng(seed).normal(97, 14, rows).round(1))


SCHEMA = cohort_of(patients(1000, 0), units={"glucose": "mg/dL", "age": "years"}).schema
NEW = patients(200, 1)
SI = NEW.assign(glucose=NEW.glucose / 18.016)


def read(table, **settings):
    return read_columns(SCHEMA.columns, translated(table, SCHEMA, DataSettings(**settings)).checked())


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (SI, {"units": {"glucose": "mmol/L"}}),
        (SI.rename(columns={"glucose": "Glucose (mmol/L)"}), {}),
        (SI.rename(columns={"glucose": "GLUCOSE [MMOL/L]"}), {}),
        (SI.rename(columns={"glucose": "glucose\uff08mmol/L\uff09"}), {}),
        (SI.rename(columns={"glucose": "glucose_mmol_l"}), {}),
        (SI.rename(columns={"glucose": "Glucose mmol/L"}), {}),
        (SI.rename(columns={"glucose": "FPG, mmol/L"}), {"rename": {"glucose": "FPG, mmol/L"}}),
        (SI.rename(columns={"glucose": "FPG"}), {"rename": {"glucose": "fpg"}, "units": {"FPG": "mmol/L"}}),
        (NEW.assign(fpg=NEW.glucose, glucose=1.0), {"rename": {"glucose": "fpg"}}),
        (NEW.rename(columns={"waist_cm": "Waist Cm", "smoking": "SMO_KING"}), {}),
        (NEW.assign(waist_cm=NEW.waist_cm / 2.54).rename(columns={"waist_cm": "waist_in"}), {}),
        (
            NEW.assign(sex=NEW.sex.map({"male": 1, "female": 2})),
            {"recode": {"sex": {1: "male", 2: "female"}}},
        ),
    ],
)
def test_each_way_to_say_it_gives_the_models_own_values(table, settings):
    before = table.copy()
    np.testing.assert_allclose(read(table, **settings), read(NEW), rtol=1e-9)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("condition", ["Waist (in)>=38.2", "waist_cm>=97.028"])
def test_a_condition_is_in_the_unit_that_it_is_written_in(condition):
    inches = (NEW.waist_cm / 2.54).round(1)
    table = NEW.drop(columns="waist_cm").assign(**{"Waist (in)": inches})
    ours = translated(table, SCHEMA, DataSettings(where=[condition]))
    assert (inches == 38.2).any()
    assert rows_meeting(ours.table, ours.settings, {})[1].tolist() == (inches >= 38.2).tolist()


def test_codes_for_missing_and_unreadable_cells_are_not_converted():
    table = SI.assign(glucose=[999, "<2", *SI.glucose[2:]])
    glucose = read(table, units={"glucose": "mmol/L"}, missing_codes={"glucose": [999]})[:3, 2]
    np.testing.assert_allclose(glucose, [np.nan, np.inf, NEW.glucose[2]])


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        (NEW.assign(waist_cm=NEW.waist_cm / 2.54), {}, "looks like in.*--unit waist_cm=in"),
        (SI, {}, "looks like mmol/L"),
        (SI, {"units": {"glucose": "mg/dL"}}, "looks like mmol/L"),
        (NEW, {"units": {"glucose": "mmol/L"}}, "once converted.*looks like mg/dL"),
        (NEW, {"units": {"waist_cm": "in"}}, "looks like cm"),
        (SI.rename(columns={"glucose": "glucose_mmol_l"}), {"units": {"glucose": "mg/dL"}}, "header .* says"),
        (NEW.assign(bmi=NEW.bmi * 10), {}, "bmi is on another scale"),
        (NEW.rename(columns={"glucose": "glucose (2h)"}), {}, "--rename"),
        (SI.assign(GLU_COSE=1).rename(columns={"glucose": "glu cose"}), {}, "more than one column"),
        (NEW, {"rename": {"glucose": "fpg"}}, "fpg"),
        (NEW.head(1), {"units": {"bmi": "kg/m2"}}, "does not record its own unit"),
    ],
)
def test_a_column_that_cannot_be_trusted_stops_the_whole_table(table, settings, words):
    with pytest.raises(DiariskError, match=words):
        read(table, **settings)


@pytest.mark.parametrize("seed", range(10))
def test_sicker_or_older_patients_are_not_another_scale(seed):
    table = patients(20, seed)
    table = table.assign(glucose=table.glucose * 1.8, age=table.age // 5 + 78, waist_cm=table.waist_cm + 35)
    assert not translated(table, SCHEMA).findings


def test_a_skewed_column_that_overlaps_its_other_scale_is_caught_unless_it_is_vouched_for():
    pima = pd.read_csv(PIMA)
    schema = cohort_of(pima, "Outcome", zero_is_missing=["Insulin"], units={"Insulin": "µU/mL"}).schema
    table = pima.assign(Insulin=6 * pima.Insulin)
    assert "looks like pmol/L" in translated(table, schema).findings[0].message
    assert not translated(table, schema, DataSettings(units={"Insulin": "same"})).findings


def test_a_model_without_units_is_told_both(trained):
    model = diarisk.load("clinic/2")
    converted = model.predict(SI, units={"glucose": "mmol/L to mg/dL"})
    np.testing.assert_allclose(converted.risk, model.predict(NEW).risk, atol=1e-9)
    with pytest.raises(DiariskError, match="glucose=mmol/L to mg/dL"):
        model.predict(SI, units={"glucose": "mmol/L"})


def test_the_commands_take_flags_or_a_dataset(no_figures):
    diarisk.train(
        patients(500, 0), "dm", name="a", model="logistic", units={"glucose": "mg/dL"}, overrides=QUICK
    )
    NEW.to_csv("ours.csv", index=False)
    theirs = SI.rename(columns={"glucose": "FPG", "dm": "DM2"})
    theirs.to_csv("theirs.csv", index=False)
    theirs.replace({"male": "M", "female": "F"}).to_csv("coded.csv", index=False)
    pd.read_csv("coded.csv").iloc[:, ::-1].to_csv("again.csv", sep=";", index=False)
    Path("conf/data").mkdir(parents=True)
    Path("conf/data/north.yaml").write_text(
        "{name: north, path: coded.csv, target: DM2, rename: {glucose: FPG}, units: {glucose: mmol/L}, "
        "recode: {sex: {M: male, F: female}}}"
    )
    flags = ["--rename", "glucose=FPG", "--rename", "dm=DM2", "--unit", "glucose=mmol/L"]
    for k, source in enumerate(
        (["ours.csv"], ["theirs.csv", *flags], ["north"], ["north", "--path", "again.csv"])
    ):
        succeed("predict", "a/1", *source, "--out", f"{k}.csv")
        succeed("validate", "a/1", *source, "--out", k)
        np.testing.assert_allclose(pd.read_csv(f"{k}.csv").risk, pd.read_csv("0.csv").risk, atol=1e-9)
        assert results(str(k))["metrics"]["log_loss"] == pytest.approx(results("0")["metrics"]["log_loss"])
    np.testing.assert_allclose(pd.read_csv("1.csv").FPG, SI.glucose)
    refused = command("predict", "a/1", "theirs.csv", *flags[:2], "--out", "wrong.csv")
    assert (refused.code, "mmol/L" in refused.err, Path("wrong.csv").exists()) == (2, True, False)


def test_training_rows_are_known_in_other_units(no_figures):
    table = patients(500, 0)
    diarisk.train(table, "dm", name="a", model="logistic", overrides=QUICK)
    inches = table.assign(waist_cm=(table.waist_cm / 2.54).round(2))
    assert diarisk.validate("a/1", inches, units={"waist_cm": "in"})["seen_in_training"] == 500


def test_training_rows_are_known_although_a_site_rounded_them(no_figures):
    table = clinic(500).round({"glucose": 0})
    diarisk.train(table, "dm", name="a", model="logistic", units={"glucose": "mg/dL"}, overrides=QUICK)
    both = pd.concat([table, clinic(300, 1)])
    both["glucose (mmol/L)"] = (both.pop("glucose") / 18.016).round(1)
    assert 290 <= diarisk.validate("a/1", both)["rows"] <= 300
    diarisk.update("a/1", both)
    assert diarisk.validate("a/2", both)["rows"] == 0
