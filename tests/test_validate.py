import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, command, results, succeed
from mlflow.artifacts import download_artifacts
from sklearn.metrics import roc_auc_score

import diarisk
from diarisk.data.cohort.repeats import cell_prints, seen_before
from diarisk.data.column import Column
from diarisk.report import style
from diarisk.tracking.store import open_store

pytestmark = pytest.mark.usefixtures("trained")
NEW = clinic(400, 9).assign(
    patient=[f"N{k}" for k in range(400)], dm=lambda table: table.dm.map({1: "Diabetic", 0: "Healthy"})
)


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr(style, "render", lambda *_: {})


def validated(table, *flags, model="clinic/1", **saving):
    table.to_csv("other.csv", index=False, **saving)
    succeed("validate", model, "other.csv", "--out", "out", *flags)
    found = results("out")
    return found, {finding["code"] for finding in found["findings"]}


def test_a_new_cohort():
    found, codes = validated(NEW)
    assert (codes, found["seen_in_training"]) == (set(), 0)
    assert found["metrics"]["auroc"]["value"] == pytest.approx(
        roc_auc_score(NEW.dm == "Diabetic", diarisk.load("clinic/1").predict(NEW).risk)
    )
    client = open_store().client
    assert client.get_run(found["run_id"]).data.tags["model_version"] == "clinic/1"
    assert client.get_model_version("clinic", "1").tags["last_validation_run"] == found["run_id"]


def test_training_rows_are_recognised_in_any_format_and_left_out():
    mixed = pd.concat([pd.read_csv("clinic.csv").head(150).assign(patient=range(150)), NEW]).iloc[:, ::-1]
    found, codes = validated(
        mixed.astype({"age": float}).replace("male", "MALE"), sep=";", decimal=",", float_format="%.2f"
    )
    assert (codes, found["seen_in_training"], found["rows"]) == ({"seen-in-training"}, 150, 400)
    assert "contaminated" in Path("out/report.html").read_text()
    for name, unseen in validated(NEW)[0]["metrics"].items():
        assert found["metrics"][name] == pytest.approx(unseen, abs=1e-9)
    assert found["contaminated_metrics"]["auroc"] != found["metrics"]["auroc"]


def test_later_visits_of_training_patients_are_left_out():
    found, codes = validated(NEW.assign(patient=[f"p{k:05}" for k in range(550, 950)]))
    assert (codes, found["rows"]) == ({"seen-in-training"}, 350)


def test_the_training_file_itself_leaves_nothing_to_judge_by():
    found, codes = validated(pd.read_csv("clinic.csv"))
    assert codes == {"seen-in-training", "too-few-to-judge"}
    assert "metrics" not in found


def test_unscored_cases_count_as_missed_and_shifts_are_measured():
    table = NEW.assign(age=NEW.age + 12, smoking=NEW.smoking.mask(NEW.index < 100, "vape"))
    found, codes = validated(table)
    assert (codes, found["unscored"]) == ({"unscored-rows", "shifted-predictor"}, 100)
    assert (
        found["sensitivity_with_unscored_as_missed"]["value"]
        == found["confusion"]["tp"] / (NEW.dm == "Diabetic").sum()
    )
    ages = pd.read_csv("clinic.csv").age
    assert found["shift"][0]["shift"] == pytest.approx((table.age[100:].mean() - ages.mean()) / np.std(ages))


def test_another_outcome_coding_is_asked_about():
    table = NEW.replace({"Diabetic": "case", "Healthy": "control"})
    table.to_csv("other.csv", index=False)
    assert "--positive" in command("validate", "clinic/1", "other.csv").err
    found, _ = validated(
        table.rename(columns={"dm": "status"}),
        "--target",
        "status",
        "--positive",
        "case",
        "--where",
        "age>=40",
    )
    assert found["events"] == ((NEW.dm == "Diabetic") & (NEW.age >= 40)).sum()


def test_without_fingerprints_overlap_is_not_checked():
    shutil.copytree(f"mlruns/artifacts/{results('first')['run_id']}/artifacts/model", "downloaded")
    shutil.rmtree(f"mlruns/artifacts/{results('first')['run_id']}/artifacts/sensitive")
    for model in ("clinic/1", "downloaded"):
        found, codes = validated(NEW, model=model)
        assert (codes, found["seen_in_training"]) == ({"overlap-not-checked"}, None)


def test_ids_that_could_not_be_compared_are_reported():
    renamed = NEW.drop(columns="patient").assign(chart=[f"P{k:05}" for k in range(550, 950)])
    assert validated(renamed)[1] == {"overlap-not-checked"}
    assert validated(renamed, "--id", "chart")[0]["rows"] == 350


def test_a_models_prevalence_does_not_hide_that_it_is_wrong_here(no_figures):
    rare = diarisk.train(clinic(600), "dm", model="logistic", prevalence=0.05, overrides=QUICK).version
    assert validated(clinic(2000, 9), model=rare)[0]["metrics"]["observed_over_expected"]["low"] > 3
    weighted = validated(clinic(2000, 9), "--prevalence", 0.05, model=rare)[0]["metrics"]
    assert weighted["observed_over_expected"]["value"] == pytest.approx(1, abs=0.15)


def test_a_datasets_own_missing_codes_apply():
    Path("conf/data").mkdir(parents=True)
    Path("conf/data/other.yaml").write_text("{path: coded.csv, target: dm, missing_codes: {bmi: [99]}}")
    NEW.fillna({"bmi": 99}).to_csv("coded.csv", index=False)
    succeed("validate", "clinic/1", "other", "--out", "coded")
    assert results("coded")["metrics"] == validated(NEW)[0]["metrics"]


def test_training_rows_do_not_dilute_a_shift():
    training = pd.read_csv("clinic.csv")
    found, codes = validated(pd.concat([training, NEW[:150].assign(age=NEW.age + 15)]))
    expected = (NEW.age[:150].mean() + 15 - training.age.mean()) / np.std(training.age)
    assert (found["shift"][0]["shift"], "shifted-predictor" in codes) == (pytest.approx(expected), True)


def test_a_predictor_that_is_now_mostly_missing_is_named():
    _, codes = validated(NEW.assign(glucose=NEW.glucose.where(NEW.index % 5 == 0)))
    assert "now-missing" in codes
    assert "glucose is missing in 80% of rows" in succeed("predict", "clinic/1", "other.csv").err


@pytest.mark.parametrize("known", [500, 3000, 50_000])
def test_a_whole_copy_of_coarse_rows_is_seen_and_a_fresh_sample_is_not(known):
    rng, columns = np.random.default_rng(0), [Column(name) for name in "abcde"]

    def prints(rows):
        return cell_prints(columns, (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 5))).round())

    training = prints(known)
    assert seen_before(training[:3000], training.sum(axis=1)).beyond_chance
    assert not seen_before(prints(3000), training.sum(axis=1)).beyond_chance


def test_a_loaded_folder_is_not_taken_for_the_champion_of_its_name():
    succeed("promote", "clinic/1", "--force", "test")
    folder = download_artifacts(open_store().client.get_model_version_download_uri("clinic", "2"))
    assert (
        diarisk.validate(diarisk.load(folder), NEW)["metrics"] == diarisk.validate("clinic/2", NEW)["metrics"]
    )
