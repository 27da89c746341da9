import os
from pathlib import Path

import pytest
from helpers import clinic, command, on_file, results, succeed

pytestmark = pytest.mark.usefixtures("trained", "no_figures")
CLINIC = on_file("clinic.csv", "data.positive=Diabetic", "model=logistic")


def contents(path):
    return {file: file.read_bytes() for file in [Path(path), *Path(path).rglob("*")] if file.is_file()}


def refused(path, *arguments):
    before, ran = contents(path), command(*arguments)
    return ran.code == 2 and "--replace" in ran.err and contents(path) == before


def test_a_finished_study_is_replaced_only_by_itself_or_on_request():
    assert refused("second", "audit", *CLINIC, "out=second")
    assert refused("second", "train", *CLINIC, "name=other", "out=second")
    assert refused("second", "validate", "clinic/1", "clinic.csv", "--out", "second")
    succeed("train", *CLINIC, "out=second")
    Path("second/results.json").unlink()  # as DVC does before it runs a stage again
    succeed("train", *CLINIC, "out=second")
    assert results("second")["model"] == "clinic/4"
    succeed("audit", *CLINIC, "out=second", "--replace")
    assert "model" not in results("second")


def test_a_study_that_is_stopped_leaves_a_finished_one_alone():
    before = contents("second")
    clinic().assign(dm=lambda table: table.dm.map({1: "Diabetic", 0: "No"}), leak=clinic().dm).to_csv(
        "clinic.csv"
    )
    ran = command("train", *CLINIC, "out=second")
    assert (ran.code, "data.drop=[leak]" in ran.err, contents("second")) == (2, True, before)


@pytest.mark.parametrize("name", ["results.json", "report.html", "config.yaml", "figures/roc.png"])
def test_the_users_own_files_are_kept(name):
    Path("mine/figures").mkdir(parents=True)
    Path("mine", name).write_text("notes on diarisk")
    assert refused("mine", "train", *CLINIC, "out=mine")


def test_predict_replaces_only_what_it_wrote_for_that_file():
    for name, seed in (("a.csv", 1), ("b.csv", 2), ("other.csv", 3)):
        clinic(20, seed).assign(note="=x").to_csv(name, index=False)
        os.utime(name, (1e9, 1e9))
    assert refused("other.csv", "predict", "clinic/2", "a.csv", "--out", "other.csv")
    for out in ("out.csv", "out.xlsx", "out.parquet"):
        succeed("predict", "clinic/2", "a.csv", "--out", out, "--explain")
        succeed("predict", "clinic/2", "a.csv", "--out", out)
    assert refused("out.csv", "predict", "clinic/2", "b.csv", "--out", "out.csv")
    os.utime("out.csv", (1.1e9, 1.1e9))
    clinic(30).assign(note="").to_csv("a.csv", index=False)
    succeed("predict", "clinic/2", "a.csv", "--out", "out.csv")
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",called\n"))
    assert refused("out.csv", "predict", "clinic/2", "a.csv", "--out", "out.csv")
    succeed("predict", "clinic/2", "a.csv", "--out", "other.csv", "--replace")
    assert "risk" in Path("other.csv").read_text()
