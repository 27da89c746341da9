"""The DVC pipeline and the reproduction, on the real cohorts."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import DIARISK, PUBLIC, QUICK, ROOT, clinic, needs_public_data, on_file, results, shell, succeed

from diarisk.report import style
from diarisk.tracking.store import open_store


@pytest.fixture
def checkout(monkeypatch, tmp_path_factory):
    """A repository with the project's pipeline, and the data fetched."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
    for name in ("conf", "src"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
    Path(".dvc").mkdir()
    for name in ("dvc.yaml", "data.dvc", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, name)
    shell("git", "init")
    succeed("fetch", "--from", PUBLIC)


def commit():
    shell("git", "add", "--all")
    shell("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "test")


def stages_run():
    return set(re.findall(r"Running stage '(\w+)'", shell("dvc", "repro").stdout))


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


@needs_public_data
def test_dvc_reruns_only_what_a_change_touches_and_shares_the_data(checkout, tmp_path_factory):
    plan = yaml.safe_load(Path("conf/reproduce.yaml").read_text())
    for stage in plan["stages"].values():  # the same stages, made small
        stage["arms"] = stage.get("arms", [])[:1]
        for overrides in (stage.get("train", []), *(arm["overrides"] for arm in stage["arms"])):
            overrides += [*QUICK, "validation.repeats=1", "model.folds=2", "model.compare_metas=[]"] * bool(
                overrides
            )
    Path("conf/reproduce.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    edit("conf/select/genetic.yaml", "searches: 1200", "searches: 20")
    edit("conf/learner/catboost.yaml", "depth: 6", "depth: 4")
    assert len(stages_run()) == 7
    assert stages_run() == set()
    assert Path("data.dvc").read_text() == (ROOT / "data.dvc").read_text()
    commit()

    edit("conf/learner/catboost.yaml", "depth: 4", "depth: 6")
    assert stages_run() == {"ensemble", "summary"}
    store = open_store()
    assert store.client.search_runs([store.experiment])[0].data.params["learner.catboost.depth"] == "6"
    assert list(json.loads(shell("dvc", "metrics", "diff", "--json").stdout)) == [
        "results/metrics/ensemble.json"
    ]
    assert "roc.png" in shell("dvc", "plots", "show", "--json").stdout

    shell("dvc", "remote", "add", "--default", "team", tmp_path_factory.mktemp("remote"))
    commit()
    shell("dvc", "push")
    shell("git", "clone", ".", clone := tmp_path_factory.mktemp("clone"))
    shell("dvc", "pull", cwd=clone)
    assert (clone / "data/nhanes.csv").read_bytes() == (PUBLIC / "nhanes.csv").read_bytes()
    assert "up to date" in shell("dvc", "status", cwd=clone).stdout


@needs_public_data
def test_the_reproduction():
    succeed("fetch", "--from", PUBLIC)
    assert shell(*DIARISK, "reproduce", "--out", "out").stderr == ""
    summary = json.loads(Path("out/reproduction.json").read_text())
    rows = [
        row
        for study in summary["studies"].values()
        for row in study["rows"]
        if row["protocol"] != "published"
    ]
    accuracy = {
        (row["patients"], row["model"], row["leaky"]): row["metrics"]["accuracy"]["value"] for row in rows
    }
    assert summary["skipped"] == []
    assert 0.87 <= accuracy["frankfurt, all rows", "cascade", True] <= 0.92
    assert 0.70 <= accuracy["frankfurt, unseen rows", "cascade", False] <= 0.78
    assert accuracy["early_stage", "stack", True] >= 0.96 > accuracy["early_stage", "stack", False]
    symptoms = results("out/symptom_stack")
    ranked = [row["predictor"] for row in symptoms["diagnostics"][0]["table"]]
    assert set(list(symptoms["shap"])[:2]) == set(ranked[:2]) == {"Polyuria", "Polydipsia"}
    facts = summary["studies"]["sex_specific"]["facts"]
    assert ["fasting_glucose" in fact for fact in facts if fact.startswith("Genetic")] == [True, True]


def test_sweeps_on_random_labels_report_chance(no_figures, monkeypatch):
    monkeypatch.setattr(style, "render", lambda *_: {})
    aurocs = []
    for seed in range(20):
        clinic(200, seed).assign(dm=np.random.default_rng(seed + 100).permutation(200) % 2).to_csv(
            "a.csv", index=False
        )
        succeed("train", "-m", *on_file("a.csv", "sweep=knn", "sweep.trials=10", f"seed={seed}", "out=out"))
        aurocs.append(results("out")["metrics"]["auroc"]["value"])
    assert 0.47 <= np.mean(aurocs) <= 0.53
