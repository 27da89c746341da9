import json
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
from helpers import QUICK, ROOT, clinic, command

import diarisk

STORED = ROOT / "tests/fixtures/format_1"


def test_mlflow_loads_it_and_its_signature_takes_missing_whole_numbers(no_figures):
    table = clinic().assign(pregnancies=pd.array([2, None, 0, 1, 5] * 60, dtype="Int64"))
    study = diarisk.train(table, "dm", model="logistic", overrides=QUICK)
    loaded = mlflow.pyfunc.load_model(str(next(Path("mlruns").rglob("MLmodel")).parent))
    assert [column.type.name for column in loaded.metadata.signature.inputs] == ["double"] * 3 + [
        "string"
    ] * 2 + ["double"]
    ours = study.model.predict(table.head(2)).risk
    assert ours.notna().all()
    np.testing.assert_allclose(
        loaded.predict(table.head(2).astype({"age": float, "pregnancies": float}).drop(columns="dm")).risk,
        ours,
        atol=1e-12,
    )


@pytest.fixture
def payload():
    return Path(shutil.copytree(STORED / "ensemble", "model"), "data/diarisk")


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("model.skops", lambda content: content[: len(content) // 2], "damaged"),
        ("card.json", lambda content: content[:40], "damaged"),
        ("card.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "Upgrade diarisk"),
        ("model.skops", lambda content: skops.io.dumps({"model": 1}), "checksum"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(payload, file, change, words):
    (payload / file).write_bytes(change((payload / file).read_bytes()))
    with pytest.raises(diarisk.DiariskError, match=words):
        diarisk.load("model")


def test_a_type_that_is_not_on_the_allow_list_is_refused(payload):
    card, content = json.loads((payload / "card.json").read_text()), skops.io.dumps({"model": Fraction(1, 2)})
    (payload / "model.skops").write_bytes(content)
    (payload / "card.json").write_text(json.dumps(card | {"sha256": sha256(content).hexdigest()}))
    with pytest.raises(diarisk.DiariskError, match=r"allow-list: fractions\.Fraction"):
        diarisk.load("model")


@pytest.mark.parametrize("name", ["model.skops", "card.json"])
def test_any_flipped_bit_gives_a_short_message_or_changes_nothing(trained, name):
    file = next(Path("mlruns").rglob(name))
    content, whole = file.read_bytes(), diarisk.load(file.parents[2])
    for place in np.random.default_rng(0).integers(len(content), size=60):
        file.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            assert diarisk.load(file.parents[2]).card == whole.card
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


def test_a_users_own_class_needs_their_trust(no_figures):
    Path("conf/learner").mkdir(parents=True)
    entry = {
        "_target_": "diarisk.models.learners.classic.Scikit",
        "estimator": {"_target_": "own_learner.Own"},
    }
    Path("conf/learner/own.yaml").write_text(json.dumps(entry))
    with pytest.raises(diarisk.DiariskError, match=r"allow-list: own_learner\.Own"):
        diarisk.train(clinic(), "dm", model="own", overrides=QUICK)
    Path("conf/trust.yaml").write_text("types: [own_learner.Own]")
    assert (
        diarisk.load(diarisk.train(clinic(), "dm", model="own", overrides=QUICK).version).label == "cohort/1"
    )
