"""A model's `data.where` binds wherever it goes, and its `data.sample` does not."""

import io
from dataclasses import replace

import mlflow
import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, clinic, cohort_of, command, findings_of, results, succeed
from sklearn.metrics import roc_auc_score

import diarisk
from diarisk.data.translation import translated
from diarisk.scoring import format_1
from diarisk.tracking.records import validations
from diarisk.tracking.store import open_store


def people(rows, seed):
    rng, table = np.random.default_rng(seed), clinic(rows, seed)
    return table.assign(
        known=table.dm * (table.glucose > 125), year=rng.choice([2020, 2021], rows) + 2 * seed
    )


NEW = people(600, 1)


def train(**data):
    table, drop = people(1200, 0), ["known", "year"]
    return diarisk.train(table, "dm", name="a", model="logistic", drop=drop, overrides=QUICK, **data).model


def schema_for(*where, table=NEW, **settings):
    return cohort_of(table, where=list(where), predictors=["age", "bmi", "glucose"], **settings).schema


def test_only_those_known_to_fail_get_no_risk():
    table = (
        NEW.head(4).assign(SEX=["Female ", "male", None, "female"], age=[50, 50, 50, 39]).drop(columns="sex")
    )
    schema = schema_for("sex=female", "age>=40")
    rows = schema.conform(translated(table, schema).table)
    assert rows.usable.tolist() == [True, False, True, False]
    assert ["sex=female" in rows.notes[1], "age>=40" in rows.notes[3]] == [True, True]


def test_conditions_that_say_nothing_of_a_new_patient_do_not_bind():
    table = NEW.assign(hba1c=NEW.bmi / 5)
    schema = schema_for("dm=0|1", "hba1c=*", "known=0", table=table, sample=["year=2022"])
    assert schema.eligibility.conditions == ["known=0"]


def test_a_code_may_be_written_with_a_decimal_comma():
    table = NEW.assign(known=NEW.known.map({0: "0,0", 1: "1,0"}))
    assert schema_for("known!=1").conform(table).usable.tolist() == (NEW.known == 0).tolist()


def test_a_column_of_blanks_is_no_check():
    [finding] = translated(NEW.assign(known=None), schema_for("known=0")).findings
    assert finding.code == "eligibility-not-checked"


def test_a_new_code_does_not_slip_past_a_condition_in_silence():
    schema = schema_for("sex!=male")
    assert not translated(NEW, schema).findings
    [finding] = translated(NEW.replace({"male": "M", "female": "F"}), schema).findings
    assert (finding.code, finding.columns) == ("eligibility-not-checked", ("sex",))


def test_a_conditions_column_is_converted_and_checked_like_a_predictor():
    table = NEW.assign(hba1c_pct=np.random.default_rng(0).normal(5.7, 0.5, len(NEW)).round(1))
    schema, ifcc = schema_for("hba1c_pct>=5.65", table=table), (table.hba1c_pct - 2.15) * 10.929
    stated = translated(NEW.assign(**{"HbA1c (mmol/mol)": ifcc}), schema).checked()
    assert schema.conform(stated).usable.tolist() == (table.hba1c_pct >= 5.65).tolist()
    assert [one.code for one in translated(NEW.assign(hba1c_pct=ifcc), schema).findings] == ["other-scale"]


def test_the_audit_warns_of_a_period_that_would_bind():
    assert findings_of(NEW, where=["year=2022"], drop=["known"])["binding-sample"] == ["year"]
    assert "binding-sample" not in findings_of(NEW, sample=["year=2022"], drop=["known"])


def test_every_interface_refuses_them_and_says_once_what_it_could_not_check(no_figures, caplog):
    model = train(where=["sex=female"], sample=["year=2020"])
    NEW.to_csv("new.csv", index=False)
    stock = mlflow.pyfunc.load_model(open_store().client.get_model_version_download_uri("a", "1"))
    for scored in (
        model.predict(NEW),
        pd.read_csv(io.StringIO(succeed("predict", "a/1", "new.csv").out)),
        stock.predict(NEW[["age", "bmi", "glucose", "smoking", "sex"]].astype({"age": float})),
    ):
        assert scored.risk.isna().tolist() == (NEW.sex == "male").tolist()

    NEW.drop(columns="sex").to_csv("new.csv", index=False)
    ran = succeed("predict", "a/1", "new.csv")
    assert (ran.out + ran.err).count("was not checked") == 1
    for _ in range(2):
        assert model.predict(NEW.drop(columns="sex")).risk.notna().all()
    assert caplog.text.count("was not checked") == 1


def test_validation_leaves_them_out_and_counts_them(no_figures):
    model, eligible = train(where=["known=0"]), NEW[NEW.known == 0]
    NEW.to_csv("new.csv", index=False)
    assert "Observed / expected" in succeed("validate", "a/1", "new.csv", "--out", "out").out
    found = results("out")
    assert [(one["reason"], one["cases"]) for one in found["exclusions"]] == [
        ("not known=0", NEW.known.sum())
    ]
    assert found["metrics"]["auroc"]["value"] == pytest.approx(
        roc_auc_score(eligible.dm, model.predict(eligible).risk)
    )


def test_the_card_keeps_what_qualifies_a_validation(no_figures):
    model = train(where=["known=0"])
    diarisk.validate(model, NEW.drop(columns="known"), where=["age<70"])
    assert [one.how for one in validations(open_store(), model)] == [
        "external, only age<70, eligibility not checked"
    ]


def test_a_condition_can_be_waived_once_or_for_good(no_figures):
    model = train(where=["year<=2020", "sex=female"])
    NEW.to_csv("new.csv", index=False)
    refused = command("validate", "a/1", "new.csv")
    assert (refused.code, "--waive year" in refused.err) == (2, True)
    assert diarisk.validate("a/1", NEW, waive=["year"])["rows"] == (NEW.sex == "female").sum()
    succeed("update", "a/1", "--waive", "year")
    updated = diarisk.load("a/2")
    pd.testing.assert_frame_equal(updated.predict(NEW), model.predict(NEW.assign(year=2020)))
    assert (updated.card.where, updated.card.sample) == (["sex=female"], ["year<=2020"])


def test_a_model_of_format_1_is_bound_by_its_card():
    folder = ROOT / "tests/fixtures/format_1/ensemble"
    card = replace(diarisk.load(folder).card, where=["known=0"])
    model = format_1.migrated(next(folder.rglob("model.skops")).read_bytes(), card, list)
    table = NEW.dropna()
    assert model.predict(table).risk.isna().tolist() == (table.known == 1).tolist()
    assert model.waiving(["known"]).predict(table).risk.notna().all()
