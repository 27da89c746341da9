"""What the first release stored. Never make these fixtures again: they stand for users' own files."""

import lzma
import pickle
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, clinic, cohort_of, command, results, shell, succeed

import diarisk
from diarisk.data.cells import digest
from diarisk.data.cohort.identifiers import patient_ids
from diarisk.evaluation.evidence import Evidence

STORED = ROOT / "tests/fixtures/format_1"
EXPECTED = dict.fromkeys(("ensemble", "everything"), "expected.csv")
EXPECTED |= dict.fromkeys(("cascade", "scikit", "own"), "more_expected.csv")
EXPECTED |= {"trees": "trees_expected.csv"}
COHORT = ["data.path=clinic.csv", "data.target=dm", "data.id=patient", *QUICK]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", EXPECTED)
def test_models_give_their_risks(name):
    if trusted := {"own": "own_learner.MeanDifference", "trees": "sklearn.tree._tree.Tree"}.get(name):
        Path("conf").mkdir()
        Path("conf/trust.yaml").write_text(f"types: [{trusted}]")
    model, expected = diarisk.load(STORED / name), pd.read_csv(STORED / EXPECTED[name])
    np.testing.assert_allclose(model.predict(expected).risk, expected[name], rtol=0, atol=1e-9)
    assert np.isfinite(model.explain(expected.head(2)).values).all()


def test_a_pickled_estimator_gives_its_risks_and_refuses_a_blank_that_it_would_misread():
    old = pickle.loads(lzma.decompress((STORED / "estimator.pickle.xz").read_bytes()))
    expected = pd.read_csv(STORED / "estimator_expected.csv")
    for model in (old, pickle.loads(pickle.dumps(old))):
        np.testing.assert_allclose(model.predict_proba(expected)[:, 1], expected.risk, rtol=0, atol=1e-9)
        assert model.predict(expected).tolist() == expected.call.tolist()
    with pytest.raises(diarisk.DiariskError, match=r"blank in glucose.* fit it again"):
        old.predict(expected.assign(glucose=None))


def test_runs_recognise_their_rows():
    schema, evidence = diarisk.load(STORED / "ensemble").schema, Evidence.load(STORED / "evidence.npz")
    expected = pd.read_csv(STORED / "expected.csv")
    assert (
        evidence.rows_seen(schema, schema.conform(expected).values).rows.tolist()
        == expected.trained_on.tolist()
    )
    assert len(evidence.candidates[0]) == 150


def test_ids_are_recognised_as_written_and_as_format_1_hashed_them():
    evidence = Evidence.of(cohort_of(clinic().assign(patient=range(12000, 12300)), id="patient"), [])
    ids = patient_ids(pd.Series(["12E3", "12000", "012001", "12 002", "9.10"]))
    assert evidence.ids_seen(ids).tolist() == [False, True, True, True, False]
    stored = np.array([digest(text, evidence.salt) for text in ("12000", "12002", "9.1")], dtype=np.uint64)
    assert replace(evidence, id_prints=stored).ids_seen(ids).tolist() == [True, True, False, True, True]


@pytest.fixture
def released_workspace():
    """clinic/1 was the champion, clinic/2 is, and clinic/3 won a sweep of four trials."""
    shutil.unpack_archive(STORED / "workspace.tar.xz", filter="data")


@pytest.mark.usefixtures("released_workspace")
def test_a_workspace_is_scored_validated_compared_and_rolled_back():
    for version in ("clinic/1", "clinic/2", "clinic/3"):
        succeed("predict", version, "expected.csv", "--explain", "--out", "out.csv", "--replace")
        scored = pd.read_csv("out.csv")
        np.testing.assert_allclose(scored.risk, scored[version], rtol=0, atol=1e-9)
    succeed("validate", "clinic", "clinic.csv", "--out", "again")
    assert results("again")["seen_in_training"] == 400
    assert "Minus clinic/" in succeed("compare", "clinic/1", "clinic/2", "clinic/3").out
    assert "clinic/1 is the champion again, in place of clinic/2" in succeed("rollback", "clinic").out
    assert "Log loss over the champion" in command("promote", "clinic/3").out


@pytest.mark.usefixtures("released_workspace")
def test_a_released_model_is_monitored_and_updated():
    later = clinic(900, 7).assign(patient=[f"L{k}" for k in range(900)])
    assert diarisk.monitor("clinic", later.drop(columns="dm"))["alarms"] == []
    assert diarisk.update("clinic", pd.concat([pd.read_csv("clinic.csv"), later]))["rows"] == 900
    assert diarisk.validate("clinic/4", pd.read_csv("clinic.csv"))["seen_in_training"] == 400
    assert diarisk.update("clinic", threshold=0.3)["threshold"] == diarisk.load("clinic/5").threshold == 0.3


@pytest.mark.usefixtures("released_workspace", "no_figures")
def test_a_saved_config_trains_the_same_model_which_pairs_with_the_old():
    succeed("train", "experiment=first/config.yaml", "compute.workers=1")
    expected = pd.read_csv("expected.csv")
    old, new = (diarisk.load(f"clinic/{number}") for number in (1, 4))
    values = old.schema.conform(expected.dropna(subset=old.schema.names)).values
    members = [one.model.all_log_odds(values)[:, 1:] for one in (old, new)]
    np.testing.assert_allclose(*members, atol=1e-9)
    # Another NumPy breaks a tie among an inner fold's kernel landmarks the other way, which moves the blend.
    np.testing.assert_allclose(new.predict(expected).risk, expected["clinic/1"], atol=1e-4)
    assert "Minus clinic/" in succeed("compare", "clinic/1", "clinic/4").out


@pytest.mark.usefixtures("released_workspace", "no_figures")
def test_a_champion_that_cannot_take_a_blank_can_be_replaced_on_a_cohort_with_blanks():
    clinic(1500, 6).to_csv("more.csv", index=False)
    succeed("train", "data.path=more.csv", "data.target=dm", "name=clinic", "model=logistic", *QUICK)
    later = clinic(4000, 7).assign(patient=[f"L{k}" for k in range(4000)])
    later.assign(age=later.age.mask(later.index % 5 == 0)).to_csv("later.csv", index=False)
    assert "clinic/4 is now the champion" in succeed("promote", "clinic/4", "--on", "later.csv").out
    succeed("validate", "clinic/2", "later.csv", "--out", "old")
    assert results("old")["unscored"] >= 800


@pytest.mark.usefixtures("released_workspace", "no_figures")
def test_a_sweep_goes_on():
    assert "registered clinic/3" in succeed("train", "-m", "sweep=logistic", "sweep.trials=4", *COHORT).out
    succeed("train", "-m", "sweep=logistic", "sweep.trials=6", *COHORT)
    assert "Minus clinic/" in succeed("compare", "clinic/3", "clinic/4").out
    assert len(list(Path("mlruns").rglob("evidence.npz"))) == 6 + 4  # trials and studies


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        (lambda file: file.write_text("2"), True),
        (Path.unlink, True),
        (lambda file: file.with_name("b").touch(), False),
    ],
)
def test_ci_refuses_a_change_to_a_released_fixture(change, refused):
    shutil.copytree(ROOT / ".ci", ".ci")
    (file := Path("tests/fixtures/format_1/a")).parent.mkdir(parents=True)
    file.write_text("1")
    shell("git", "init")
    for step in (lambda file: None, change):
        step(file)
        shell("git", "add", ".")
        shell("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "step")
    assert subprocess.run([".ci/released-fixtures"], capture_output=True).returncode == refused
