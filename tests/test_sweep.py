import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, command, free_port, on_file, results, succeed

import diarisk
from diarisk.explain.shapley import unwrapped
from diarisk.models.learners.additive import Logistic
from diarisk.report import style
from diarisk.tracking.runs import Run
from diarisk.tracking.store import open_store
from diarisk.workflows import sweep

pytestmark = pytest.mark.usefixtures("no_figures")
SWEEP = ["train", "-m", *on_file("a.csv", "sweep=logistic", "sweep.trials=5", "sweep.batch=2", "out=out")]


@pytest.fixture(autouse=True)
def cohort():
    clinic(200).to_csv("a.csv", index=False)


def runs(kind):
    store = open_store()
    return store.client.search_runs([store.experiment], f"tags.kind = '{kind}'", order_by=["start_time ASC"])


def test_a_failing_trial_ends_nothing_and_the_same_command_resumes(monkeypatch):
    penalties, learn = {}, Logistic.learn

    def second_fails(self, sample):
        if self.penalty and penalties.setdefault(self.penalty, len(penalties)) == 1:
            raise ArithmeticError("no luck")
        learn(self, sample)

    monkeypatch.setattr(Logistic, "learn", second_fails)
    assert "4 complete, 1 failed" in succeed(*SWEEP).out
    (parent,), (winner,), trials = runs("sweep"), runs("train"), runs("trial")
    assert [run.info.status for run in trials] == ["FINISHED", "FAILED", "FINISHED", "FINISHED", "FINISHED"]
    assert {run.data.tags["mlflow.parentRunId"] for run in (*trials, winner)} == {parent.info.run_id}
    best = min(trials, key=lambda run: run.data.metrics.get("log_loss", 9))
    assert winner.data.params["learner.logistic.penalty"] == best.data.params["learner.logistic.penalty"]
    assert len(Run(open_store(), winner.info.run_id).evidence().candidates) == 4
    assert (
        diarisk.load("a/1").card.metrics["log_loss"].value
        == winner.data.metrics["log_loss"]
        != best.data.metrics["log_loss"]
    )
    assert {path.stem for path in Path("out/figures").glob("*.png")} == {"sweep_history", "sweep_importance"}

    assert "has finished, and registered a/1" in succeed(*SWEEP).out
    assert "6 complete, 1 failed" in succeed(*SWEEP, "sweep.trials=7").out
    assert (len(runs("sweep")), len(runs("trial"))) == (1, 7)
    succeed("train", "experiment=out/config.yaml", "out=again", "compute.workers=1")
    assert results("again")["threshold"] == results("out")["threshold"]


def test_an_interrupted_sweep_resumes_and_a_changed_one_does_not(monkeypatch):
    monkeypatch.setattr(style, "render", lambda *_: {})
    record = sweep._record

    def stop_at_the_fourth(parent, search, trial, *rest):
        if trial.number == 3:
            raise KeyboardInterrupt
        record(parent, search, trial, *rest)

    monkeypatch.setattr(sweep, "_record", stop_at_the_fourth)
    assert command(*SWEEP).code == 130
    assert [run.info.status for run in runs("sweep")] == ["KILLED"]
    monkeypatch.setattr(sweep, "_record", record)
    succeed(*SWEEP)
    assert ([run.info.status for run in runs("sweep")], len(runs("trial"))) == (["FINISHED"], 5)
    succeed(*SWEEP, "learner.logistic.penalty=interval(1,2)")
    assert all(1 <= float(run.data.params["learner.logistic.penalty"]) <= 2 for run in runs("trial")[5:])
    clinic(201).to_csv("a.csv", index=False)
    succeed(*SWEEP)
    assert (len(runs("sweep")), len(runs("trial"))) == (3, 15)


def test_all_the_learners_of_a_stack_and_a_choice_of_step(monkeypatch):
    monkeypatch.setattr(style, "render", lambda *_: {})
    succeed(
        "train",
        "-m",
        *on_file(
            "a.csv", "model=stack", "sweep=all", "sweep.trials=2", "impute=mean,median", "learner.svm.C=2.0"
        ),
    )
    varied = set(runs("trial")[0].data.params)
    assert {"impute", "learner.knn.n_neighbors", "learner.svm.gamma"} <= varied
    assert "learner.svm.C" not in varied


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("seed=1,2", "cannot vary seed"),
        ("impute=mean,complete_cases", "changes the cohort"),
        ("learner.svm.C=interval(1,2)", "does not use"),
        ("learner.logistic.penalty=2.0", "nothing to search"),
        ("learner.logistic.penalty=interval(-2,-1)", "Every trial failed"),
    ],
)
def test_a_sweep_that_makes_no_sense(extra, words):
    ran = command(*SWEEP, extra)
    assert ran.code == 2
    assert words in ran.err


def test_a_grid_ends_with_a_leaderboard_whatever_fails():
    ran = command(
        "train",
        "model=naive_bayes,logistic,knn",
        "-m",
        *on_file("a.csv", "out=out", "learner.knn.n_neighbors=999"),
    )
    *done, failed = json.loads(Path("out/leaderboard.json").read_text())
    assert (ran.code, failed["overrides"], len(done)) == (1, "model=knn", 2)
    assert (np.diff([job["metrics"]["log_loss"]["value"] for job in done]) > 0).all()
    assert (
        ran.out.index(done[0]["model"]) < ran.out.index(done[1]["model"]) < ran.out.index("Failed: model=knn")
    )
    assert pd.Series(run.info.status for run in runs("train")).value_counts().to_dict() == {
        "FINISHED": 2,
        "FAILED": 1,
    }


def test_nested_tuning():
    succeed("train", *on_file("a.csv", "model=knn", "tune=optuna", "tune.trials=4", "validation.folds=2"))
    assert unwrapped(diarisk.load("a/1").model).members.learners["knn"].count != 5


@pytest.mark.parametrize(
    ("overrides", "variable"),
    [
        (["sweep=logistic", "sweep.storage=postgresql://me:hunter2@127.0.0.1:{}/db"], ""),
        (["compute.scheduler=tcp://127.0.0.1:{}"], ""),
        ([], "http://me:hunter2@127.0.0.1:{}"),
    ],
)
def test_an_unreachable_server_is_a_clear_error_without_the_password(overrides, variable, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", variable.format(port))
    ran = command("train", *on_file("a.csv", *(one.format(port) for one in overrides)))
    assert (ran.code, "Cannot reach" in ran.err, "hunter2" in ran.err) == (2, True, False)


def test_python_runs_the_sweep_that_the_command_runs(no_figures):
    overrides = ["sweep=logistic", "sweep.trials=3"]
    clinic().to_csv("a.csv", index=False)
    succeed("train", "-m", *on_file("a.csv", *overrides, "out=command"))
    study = diarisk.train(pd.read_csv("a.csv"), "dm", name="b", overrides=[*QUICK, *overrides])
    assert study.metrics["log_loss"].value == pytest.approx(
        results("command")["metrics"]["log_loss"]["value"]
    )
    with pytest.raises(diarisk.DiariskError, match="grid"):
        diarisk.train(clinic(), "dm", overrides=["model=logistic,spline"])
