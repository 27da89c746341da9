import os
import shutil
from contextlib import chdir

import pytest
from helpers import clinic, on_file, succeed

from diarisk.workflows import study

os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Every test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of a small study's time. Tests of the report do without this."""
    monkeypatch.setattr(study, "render", lambda *_: {})


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        table = clinic(600)
        table.insert(0, "patient", [f"P{k:05}" for k in range(len(table))])
        table.assign(dm=table.dm.map({1: "Diabetic", 0: "Healthy"})).to_csv("clinic.csv", index=False)
        common = on_file("clinic.csv", "data.positive=Diabetic", "data.id=patient", "data.units.bmi=kg/m²")
        succeed("train", *common, "out=first")
        patch.setattr(study, "render", lambda *_: {})
        succeed("train", *common, "model=logistic", "out=second")
    return folder


@pytest.fixture
def trained(trained_once, workspace):
    """A copy of a workspace in which clinic/1 is the default ensemble and clinic/2 is logistic regression."""
    shutil.copytree(trained_once, workspace, dirs_exist_ok=True)
    return workspace
