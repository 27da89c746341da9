import json
import re
import shutil
import sys
from fractions import Fraction
from hashlib import sha256
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import skops.io
from helpers import QUICK, ROOT, clinic, command, shell

import diarisk
from diarisk.models.learners import additive
from diarisk.scoring.description import kinds
from diarisk.scoring.parts import additive as additive_parts

FORMAT_1 = ROOT / "tests/fixtures/format_1"
FORMAT_2 = ROOT / "tests/fixtures/format_2"


def payload_of(version):
    run = diarisk.load(version).card.run_id
    return Path(shutil.copytree(f"mlruns/artifacts/{run}/artifacts/model", "model"), "data/diarisk")


@pytest.fixture
def payload(trained):
    """The files of the default ensemble, in a folder called `model`."""
    return payload_of("clinic/1")


def rewrite(payload, change):
    """Change model.json, and its checksum with it."""
    header, model = (json.loads((payload / name).read_text()) for name in ("card.json", "model.json"))
    (payload / "model.json").write_text(content := change(json.dumps(model)))
    header["sha256"]["model.json"] = sha256(content.encode()).hexdigest()
    (payload / "card.json").write_text(json.dumps(header))


@pytest.mark.parametrize("name", ["ensemble", "stacks", "cascade"])
def test_stored_models_give_their_risks(name):
    expected = pd.read_csv(FORMAT_2 / "expected.csv")
    np.testing.assert_allclose(
        diarisk.load(FORMAT_2 / name).predict(expected).risk, expected[name], atol=1e-9
    )


def test_every_kind_of_part_is_in_a_stored_model():
    text = "".join(file.read_text() for file in FORMAT_2.rglob("model.json"))
    # A user's classifier is left out, as it may not load under another scikit-learn.
    assert set(kinds()) - set(re.findall(r'"kind": "(\w+)"', text)) == {"classifier"}


def test_it_is_json_and_arrays_and_names_no_class(payload):
    assert sorted(file.name for file in payload.iterdir()) == ["arrays.npz", "card.json", "model.json"]
    assert "diarisk" not in (payload / "model.json").read_text()
    assert "skops" not in (payload / "model.json").read_text()


@pytest.mark.parametrize("folder", ["model", FORMAT_1 / "ensemble"])
@pytest.mark.parametrize(
    "use",
    [
        "diarisk.load(sys.argv[1]).predict(pandas.read_csv('clinic.csv'))",
        "from diarisk.cli import run; assert run(['predict', sys.argv[1], 'clinic.csv']) == 0",
    ],
)
def test_scoring_imports_no_trainer_and_reads_no_config(payload, folder, use):
    Path("conf").mkdir()
    Path("conf/trust.yaml").write_text("not: [yaml")
    program = f"import sys, pandas, diarisk; {use}; print(*sys.modules)"
    modules = set(shell(sys.executable, "-c", program, folder).stdout.splitlines()[-1].split())
    assert "diarisk.scoring.stored" in modules
    assert not modules & {"sklearn", "skops", "hydra", "omegaconf", "mlflow", "diarisk.models", "matplotlib"}


def test_a_trainers_constant_does_not_move_a_stored_model(payload, monkeypatch):
    before = diarisk.load("model").predict(clinic()).risk
    monkeypatch.setattr(additive, "_REACH", 1.0)
    pd.testing.assert_series_equal(diarisk.load("model").predict(clinic()).risk, before)


def test_changed_arithmetic_is_caught_on_loading(payload, monkeypatch):
    monkeypatch.setattr(additive_parts, "along_curve", lambda scores, reach: np.clip(0.5 + scores / 5, 0, 1))
    with pytest.raises(diarisk.DiariskError, match="other risks here than when it was stored"):
        diarisk.load("model")


def test_a_kind_from_a_later_release_is_named(payload):
    rewrite(payload, lambda text: text.replace('"curved", "encoding"', '"points", "encoding"'))
    with pytest.raises(diarisk.DiariskError, match="unknown kind, 'points'"):
        diarisk.load("model")


def test_mlflow_loads_it_and_its_signature_takes_missing_whole_numbers(no_figures):
    table = clinic().assign(pregnancies=pd.array([2, None, 0, 1, 5] * 60, dtype="Int64"))
    study = diarisk.train(table, "dm", model="logistic", overrides=QUICK)
    loaded = mlflow.pyfunc.load_model(str(next(Path("mlruns").rglob("MLmodel")).parent))
    types = [column.type.name for column in loaded.metadata.signature.inputs]
    assert types == ["double", "double", "double", "string", "string", "double"]
    ours = study.model.predict(table.head(2)).risk
    assert ours.notna().all()
    np.testing.assert_allclose(
        loaded.predict(table.head(2).astype({"age": float, "pregnancies": float}).drop(columns="dm")).risk,
        ours,
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("arrays.npz", lambda content: content[: len(content) // 2], "damaged"),
        ("card.json", lambda content: content[:40], "damaged"),
        ("card.json", lambda content: content.replace(b'"format": 2', b'"format": 3'), "Upgrade diarisk"),
        ("model.json", lambda content: content.replace(b'"threshold": 0.', b'"threshold": 0.0'), "checksum"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(payload, file, change, words):
    (payload / file).write_bytes(change((payload / file).read_bytes()))
    with pytest.raises(diarisk.DiariskError, match=words):
        diarisk.load("model")


def test_a_type_that_is_not_on_the_allow_list_is_refused_in_format_1():
    payload = Path(shutil.copytree(FORMAT_1 / "ensemble", "model"), "data/diarisk")
    card, content = json.loads((payload / "card.json").read_text()), skops.io.dumps({"model": Fraction(1, 2)})
    (payload / "model.skops").write_bytes(content)
    with pytest.raises(diarisk.DiariskError, match="checksum"):
        diarisk.load("model")
    (payload / "card.json").write_text(json.dumps(card | {"sha256": sha256(content).hexdigest()}))
    with pytest.raises(diarisk.DiariskError, match=r"allow-list: fractions\.Fraction"):
        diarisk.load("model")


@pytest.mark.parametrize("name", ["model.json", "arrays.npz", "card.json"])
def test_any_flipped_bit_gives_a_short_message_or_changes_nothing(payload, name):
    content, whole = (payload / name).read_bytes(), diarisk.load("model")
    for place in np.random.default_rng(0).integers(len(content), size=60):
        (payload / name).write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            assert diarisk.load("model").card == whole.card
        except diarisk.DiariskError as error:
            assert len(str(error)) < 200


def test_damaged_evidence_gives_a_short_message(trained):
    for file in Path("mlruns").rglob("evidence.npz"):
        file.write_bytes(file.read_bytes().replace(b"<f8", b"<f9", 1))
    assert "evidence.npz of run" in command("compare", "clinic/1", "clinic/2").err


def test_loading_runs_nothing_that_the_folder_names(payload):
    Path("model/code").mkdir()
    Path("model/code/planted.py").write_text("")
    manifest = Path("model/MLmodel")
    manifest.write_text(
        manifest.read_text().replace("diarisk.tracking.model_format", "planted\n    code: code")
    )
    assert diarisk.load("model").threshold > 0
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("entry", "own"),
    [
        (
            {
                "_target_": "diarisk.models.learners.classic.Scikit",
                "estimator": {"_target_": "own_learner.Own"},
            },
            "own_learner.Own",
        ),
        ({"_target_": "own_learner.MeanDifference"}, "own_learner.MeanDifference"),
    ],
)
def test_a_users_own_class_needs_their_trust(no_figures, entry, own):
    Path("conf/learner").mkdir(parents=True)
    Path("conf/learner/own.yaml").write_text(json.dumps(entry))
    with pytest.raises(diarisk.DiariskError, match=f"allow-list: {own}"):
        diarisk.train(clinic(), "dm", model="own", overrides=QUICK)
    Path("conf/trust.yaml").write_text(f"types: [{own}]")
    study = diarisk.train(clinic(), "dm", model="own", overrides=QUICK)
    pd.testing.assert_frame_equal(diarisk.load("cohort/1").predict(clinic()), study.model.predict(clinic()))


def test_a_new_combiner_takes_one_class_and_one_config(no_figures):
    Path("conf/model").mkdir(parents=True)
    entry = {"name": "even", "learners": ["logistic", "spline"], "combine": {"_target_": "own_learner.Even"}}
    Path("conf/model/even.yaml").write_text(json.dumps(entry))
    study = diarisk.train(clinic(), "dm", model="even", overrides=QUICK)
    assert "a combination of logistic, spline by Even" in study.model.card.method
    assert not diarisk.load("cohort/1").explain(clinic(2)).approximate


def test_a_stored_update_of_a_follow_up_opens_whole():
    model, expected = diarisk.load(FORMAT_2 / "updated"), pd.read_csv(FORMAT_2 / "updated_expected.csv")
    np.testing.assert_allclose(model.predict(expected).risk, expected.risk, rtol=0, atol=1e-9)
    assert expected.risk.isna().tolist() == (expected.sex == "M").tolist()
    assert (model.horizon, model.card.parent, len(model.card.history)) == (5, "women/1", 2)
    assert model.card.usual.ineligible == pytest.approx(0.5, abs=0.05)
