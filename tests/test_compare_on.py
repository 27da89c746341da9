"""Models and point scores on one external cohort."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, results, succeed
from sklearn.metrics import log_loss, roc_auc_score

import diarisk
from diarisk.tracking.store import open_store

NEW = clinic(700, 3).assign(patient=range(700), dm=lambda table: table.dm.map({1: "Diabetic", 0: "Healthy"}))


def test_differences_and_reclassification_by_hand(trained):
    pd.concat([pd.read_csv("clinic.csv").head(200), NEW]).to_csv("new.csv", index=False)
    store = open_store()
    runs = len(store.client.search_runs([store.experiment]))
    succeed("compare", "clinic/1", "clinic/2", "--on", "new.csv", "--out", "out")
    found, case = results("out"), NEW.dm == "Diabetic"
    first, second = (diarisk.load(f"clinic/{k}").predict(NEW) for k in (1, 2))
    assert found["rows"] == 700
    for name, metric in (("auroc", roc_auc_score), ("log_loss", log_loss)):
        assert found["against"]["clinic/2"]["difference"][name]["value"] == pytest.approx(
            metric(case, second.risk) - metric(case, first.risk)
        )
    moved, change = found["reclassified"]["clinic/2"], second.flagged.astype(int) - first.flagged.astype(int)
    assert [moved[name] for name in ("cases_up", "cases_down", "others_up", "others_down")] == [
        (change[rows] == way).sum() for rows in (case, ~case) for way in (1, -1)
    ]
    assert moved["net"]["value"] == pytest.approx(change[case].mean() - change[~case].mean())
    assert {path.stem for path in Path("out/figures").iterdir()} == {"roc", "calibration", "decision_curve"}
    assert len(store.client.search_runs([store.experiment])) == runs
    assert diarisk.compare("clinic/1", "clinic/2", on=NEW)["against"] == found["against"]


def test_models_for_different_people_are_paired_on_those_that_they_share(no_figures):
    for where in ([], ["age>=50"]):
        diarisk.train(clinic(600), "dm", name="a", model="logistic", where=where, overrides=QUICK)
    later = clinic(500, 1)
    found, older = diarisk.compare("a/1", "a/2", on=later), later[later.age >= 50]
    assert found["rows"] + sum(one["cases"] + one["others"] for one in found["exclusions"]) == 500
    for label in ("a/1", "a/2"):
        assert found["models"][label]["auroc"]["value"] == pytest.approx(
            roc_auc_score(older.dm, diarisk.load(label).predict(older).risk)
        )


def test_the_point_score_travels_with_the_model(no_figures):
    items = {"age": "age", "male": "sex=male", "bmi": "bmi", "inactive": "smoking=current"}
    diarisk.train(
        clinic(400), "dm", name="a", model="logistic", score_items=items, drop=["smoking"], overrides=QUICK
    )
    later = clinic(500, 1)
    points = np.digitize(later.age, [40, 50, 60]) + np.digitize(later.bmi.fillna(0), [25, 30, 40])
    points += 1 * (later.sex == "male") + 1 * (later.smoking == "current")
    theirs, rename = later.rename(columns={"age": "years", "smoking": "SMO KING"}), {"age": "years"}
    lacking = diarisk.validate("a/1", later.drop(columns="smoking"))
    assert (lacking["scores"], [one["code"] for one in lacking["findings"]]) == ({}, ["score-not-judged"])
    for found in (
        diarisk.validate("a/1", theirs, rename=rename),
        diarisk.compare("a/1", on=theirs, rename=rename),
    ):
        [score] = found["scores"].values()
        assert score["auroc"]["value"] == pytest.approx(roc_auc_score(later.dm, points))
