import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, DIARISK, QUICK, clinic, command, on_file, results, shell, succeed
from scipy.special import logit

import diarisk
from diarisk.tracking.runs import Run
from diarisk.tracking.store import open_store
from diarisk.workflows import train


def test_the_main_job_on_pima_is_quiet_good_and_stays_on_this_machine(workspace):
    watch = (
        "import sys; sys.addaudithook(lambda event, given: event in ('socket.connect', "
        "'socket.getaddrinfo') and print('NETWORK', given, file=sys.stderr))"
    )
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(workspace / "home"),
    }  # MLflow is discreet by itself under pytest or CI
    ran = shell(
        sys.executable,
        "-c",
        f"{watch}; from diarisk.cli import main; main()",
        "train",
        "out=out",
        env=environment,
    )
    found = results("out")
    assert ran.stderr == ""
    assert (found["rows"], found["events"], found["model"], found["shap_exact"]) == (768, 268, "pima/1", True)
    assert found["metrics"]["auroc"]["value"] >= 0.83
    assert found["metrics"]["sensitivity"]["value"] >= 0.80
    assert list(found["learners"]) == ["logistic", "spline", "kernel", "catboost"]
    for metrics in (found["metrics"], *found["learners"].values()):
        assert all(one["low"] < one["value"] < one["high"] for one in metrics.values())
    assert {path.name for path in workspace.iterdir()} <= {"mlruns", "out", "home"}


def test_the_run_holds_config_data_metrics_and_figures(trained):
    found, client = results("first"), open_store().client
    run = client.get_run(found["run_id"])
    assert (run.info.status, run.data.params["learner.catboost.depth"], run.data.params["data.id"]) == (
        "FINISHED",
        "6",
        "patient",
    )
    assert run.data.metrics["auroc_low"] == found["metrics"]["auroc"]["low"]
    assert run.inputs.dataset_inputs[0].dataset.digest == found["data_hash"]
    figures = {Path(file.path).name for file in client.list_artifacts(run.info.run_id, "figures")}
    wanted = (
        "confusion_matrix roc precision_recall calibration decision_curve risk_by_outcome shap_bar "
        "shap_beeswarm"
    )
    assert figures >= {f"{name}.{suffix}" for name in wanted.split() for suffix in ("png", "pdf")}
    assert client.get_registered_model("clinic").aliases == {"challenger": 2}
    scored = Run(open_store(), found["run_id"]).evidence().candidates[0]
    assert sorted(scored.row) == list(range(600))
    assert len(set(scored.threshold)) == 5


def test_the_report_is_self_contained_and_its_words_match_the_results(trained):
    page, found = Path("first/report.html").read_text(), results("first")
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)"', page))
    cells = found["confusion"]
    flagged, caught, missed, false = map(int, re.findall(r"<div><b>(\d+)</b>", page))
    expected = np.array([cells["tp"] + cells["fp"], cells["tp"], cells["fn"], cells["fp"]]) / 0.6
    assert [flagged, caught, missed, false] == pytest.approx(expected, abs=1.5)
    assert f"In this sample, where {found['events'] / 600:.0%} had diabetes" in page
    for words in (
        "By age, it finds",
        "Plain logistic regression does",
        "It holds no training row",
        "Open: for the authors",
    ):
        assert words in page


def test_no_identifier_or_row_is_stored(trained):
    table = pd.read_csv("clinic.csv")
    for file in filter(Path.is_file, [*Path("mlruns").rglob("*"), *Path("first").rglob("*")]):
        text = (
            re.sub(rb"base64,[^\"]*", b"", file.read_bytes()) if file.suffix not in (".png", ".pdf") else b""
        )
        assert not re.search(rb"P00\d\d\d", text), file
    shapes = [
        array.shape for file in Path("mlruns").rglob("arrays.npz") for array in dict(np.load(file)).values()
    ]
    assert shapes
    assert not any(len(table) in shape for shape in shapes)


def test_python_runs_the_same_study_whatever_the_coding(trained, no_figures):
    table = pd.read_csv("clinic.csv")
    for labels in ((False, True), ("no", "yes")):
        coded = table.assign(dm=np.where(table.dm == "Diabetic", *labels[::-1]))
        study = diarisk.train(coded, "dm", id="patient", model="logistic", overrides=QUICK)
        assert study.results["metrics"] == results("second")["metrics"]
        pd.testing.assert_frame_equal(study.model.predict(table), diarisk.load("clinic/2").predict(table))


def test_explanations_add_up_to_the_served_risk(trained):
    model, table = diarisk.load("clinic/1"), clinic(6).assign(smoking=["never"] * 5 + ["vape"])
    explanation = model.explain(table)
    assert explanation.feature_names == ["age", "bmi", "glucose", "sex", "smoking"]
    assert not explanation.approximate
    np.testing.assert_allclose(
        explanation.base_values + explanation.values.sum(axis=1), logit(model.predict(table).risk), atol=1e-9
    )
    assert np.isnan(explanation.values[5]).all()


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_workspace_works_and_leaves_the_old_place_alone(
    workspace, monkeypatch, no_figures, move
):
    (old := workspace / "old #1").mkdir()
    monkeypatch.chdir(old)
    table = clinic().assign(dm=lambda table: table.dm.map({0: "Healthy", 1: "Diabetic"}))
    table.to_csv("a.csv", index=False)
    before = diarisk.train(table, "dm", "Diabetic", name="a", model="stack", overrides=QUICK).model.predict(
        table
    )
    monkeypatch.chdir(workspace)
    move(old, new := workspace / "névé 100%")
    listing = sorted(old.rglob("*"))
    shell(*DIARISK, "predict", "a@challenger", "a.csv", "--out", "risks.csv", cwd=new)
    np.testing.assert_allclose(pd.read_csv(new / "risks.csv").risk, before.risk, rtol=0, atol=1e-9)
    monkeypatch.chdir(new)
    succeed("train", *on_file("a.csv", "model=logistic", "data.positive=Diabetic"))
    assert sorted(old.rglob("*")) == listing


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_failure_at_the_last_moment_registers_nothing(trained, no_figures, monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(train, "write_json", fail)
    with pytest.raises(error):
        diarisk.train(clinic(), "dm", name="clinic", model="logistic", overrides=QUICK)
    store = open_store()
    assert store.client.search_runs([store.experiment])[0].info.status == status
    assert sorted(version.version for version in store.client.search_model_versions()) == [1, 2]


def test_prevalence_corrects_risks_values_and_wording(no_figures):
    study = diarisk.train(
        clinic(1000), "dm", model="logistic", prevalence=0.05, outcome="undiagnosed", overrides=QUICK
    )
    found = {name: one.value for name, one in study.metrics.items()}
    true, false = 0.05 * found["sensitivity"], 0.95 * (1 - found["specificity"])
    assert found["ppv"] == pytest.approx(true / (true + false))
    assert found["observed_over_expected"] == pytest.approx(1, abs=0.1)
    assert "In a population where 5% had undiagnosed diabetes" in (study.out / "report.html").read_text()


def test_leaving_out_each_site(no_figures):
    table = clinic().assign(centre=["Leeds", "York", "Hull"] * 100)
    study = diarisk.train(
        table, "dm", model="logistic", overrides=[*QUICK, "validation=by_column", "validation.column=centre"]
    )
    scored = Run(open_store(), study.run_id).evidence().candidates[0]
    assert "centre" not in study.results["predictors"]
    assert (pd.crosstab(scored.fold, table.centre.to_numpy()[scored.row]) == 100).sum().tolist() == [1, 1, 1]


def test_the_auroc_within_sites_stands_beside_the_pooled_one(no_figures):
    ran = succeed("train", *on_file(CASES / "site_holds_the_cases.csv", "model=logistic", "out=out"))
    found, table = results("out"), pd.read_csv(CASES / "site_holds_the_cases.csv")
    scored = Run(open_store(), found["run_id"]).evidence().candidates[0]
    cases, others = (scored.where(scored.y == label) for label in (1, 0))
    same_site = table.site.to_numpy()[cases.row, None] == table.site.to_numpy()[others.row]
    within = found["auroc_within"]["site"]
    assert within["value"] == pytest.approx((cases.risk[:, None] > others.risk)[same_site].mean())
    assert within["low"] < within["value"] < within["high"] < found["metrics"]["auroc"]["value"]
    assert f"AUROC within site: {within['value']:.3f}" in ran.out
    assert f"site the AUROC is {within['value']:.2f}" in Path("out/report.html").read_text()


def test_users_text_stays_text_in_the_report():
    table = clinic(200).rename(columns={"bmi": "<b>x</b> $a_{$", "age": "年齢"}).replace("never", "<script>")
    page = (diarisk.train(table, "dm", model="logistic", overrides=QUICK).out / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    assert "<script" not in page


SMALL = [
    "select.searches=20",
    "select.generations=10",
    "model.folds=3",
    "learner.random_forest.n_estimators=10",
]


@pytest.mark.parametrize(
    ("overrides", "tables", "figure", "holds_rows"),
    [
        (["experiment=two_stage", "impute.trees=5"], {"cutoffs", "imputation"}, "member_shap_bar", False),
        (
            ["experiment=symptom_stack", "validation.repeats=2", "model.passthrough=true"],
            {"chi_square", "imputation"},
            "learners_roc",
            True,
        ),
        (
            ["experiment=sex_specific", "impute=missforest", "impute.trees=3", "balance=smote", *SMALL],
            {"genetic", "combinations", "imputation"},
            "genetic_2",
            True,
        ),
    ],
)
def test_the_published_methods_run_on_any_cohort(overrides, tables, figure, holds_rows):
    clinic(400).to_csv("a.csv", index=False)
    succeed("train", *on_file("a.csv", "out=out", *overrides))
    found = results("out")
    assert {part["name"] for part in found["diagnostics"]} == tables
    assert Path(f"out/figures/{figure}.pdf").exists()
    assert all(
        0 <= paired["mcnemar_p"] <= 1 and 0 <= paired["delong_p"] <= 1 for paired in found["against"].values()
    )
    assert diarisk.load("a/1").card.holds_rows == holds_rows


AWKWARD = {
    "one predictor": lambda table: table[["glucose", "dm"]],
    "one yes/no predictor": lambda table: table[["sex", "dm"]],
    "no numeric column": lambda table: table[["sex", "smoking", "dm"]],
    "an empty column": lambda table: table.assign(empty=np.nan),
    "a box ticked or left blank": lambda table: table.assign(
        box=np.where(table.age > 70, 1, np.nan), word=np.where(table.age < 30, "x", None)
    ),
    "a subgroup with no cases": lambda table: table.assign(
        site=np.where((table.dm == 0) & (table.age < 30), "A", "B")
    ),
    "ten cases": lambda table: pd.concat([table[table.dm == 1].head(10), table[table.dm == 0]]),
    "huge and tiny values": lambda table: table.assign(age=table.age * 1e15, bmi=table.bmi * 1e-12),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_cohorts_give_a_model(case):
    table = AWKWARD[case](clinic(150))
    study = diarisk.train(
        table, "dm", overrides=[*QUICK, "validation.folds=2", "learner.catboost.iterations=20"]
    )
    assert study.results["rows"] == len(table)
    assert study.model.predict(table).risk.between(0, 1).all()
    json.loads((study.out / "results.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.assign(dm=0), "with and without diabetes"),
        (lambda table: table.assign(dm=table.index < 5), "Only 5 patients"),
        (
            lambda table: table.assign(age=table.age.where(table.index > 0, np.inf)),
            "age holds numbers, but 'inf'",
        ),
        (lambda table: pd.concat([table, table.age], axis=1), "share a name"),
        (lambda table: table.join(pd.DataFrame(np.ones((40, 5000))).add_prefix("x")), "limit is 2,000"),
        (lambda table: table[["dm"]], "No column is left"),
    ],
)
def test_impossible_cohorts_say_why(change, words):
    change(clinic(40)).to_csv("a.csv", index=False)
    ran = command("train", *on_file("a.csv"))
    assert ran.code == 2
    assert words in ran.err
    assert not Path("mlruns").exists()


def test_an_output_folder_that_cannot_be_written_stops_the_study_before_it_starts():
    Path("taken").write_text("a file")
    ran = command("train", "out=taken/out")
    assert (ran.code, "Cannot write to taken/out" in ran.err, Path("mlruns").exists()) == (2, True, False)


def test_other_files_in_the_output_folder_are_not_uploaded(no_figures):
    clinic().to_csv("a.csv", index=False)
    succeed("train", *on_file("a.csv", "model=logistic", "out=."))
    assert not list(Path("mlruns").rglob("a.csv"))
