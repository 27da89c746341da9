from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, command, succeed

import diarisk
from diarisk.tracking.registry import find_version
from diarisk.workflows.compare import compare_models

pytestmark = pytest.mark.usefixtures("trained", "no_figures")


def train(table, *overrides, name="clinic", **data):
    return diarisk.train(
        table, "dm", name=name, model="logistic", overrides=[*QUICK, *overrides], **data
    ).version


def test_compare_pairs_only_the_same_patients():
    fewer = train(pd.read_csv("clinic.csv"), "seed=3", positive="Diabetic", drop="glucose")
    other = train(clinic(300, 4))
    paired, alone = sorted(compare_models([fewer, other, "clinic/2"]), key=len, reverse=True)
    assert [[entry.model.label for entry in table] for table in (paired, alone)] == [
        ["clinic/2", fewer],
        [other],
    ]
    best, worse = (entry.model.card.metrics["log_loss"].value for entry in paired)
    difference = paired[1].against_best.difference["log_loss"]
    assert 0 < difference.low < difference.value == pytest.approx(worse - best)
    printed = succeed("compare", fewer, other, "clinic/2").out
    assert "not validated on the same patients" in printed
    assert f"{difference:+.4f}" in printed


def test_promotion_refusal_force_and_rollback():
    succeed("promote", "clinic/2")
    assert diarisk.load("clinic").label == "clinic/2"
    worse = train(pd.read_csv("clinic.csv"), positive="Diabetic", drop="glucose")
    refused = command("promote", worse)
    assert refused.code == 1
    assert "FAIL   Log loss over the champion" in refused.out
    assert (diarisk.load("clinic").label, find_version(worse).tags["decision"]) == ("clinic/2", "refused")
    assert command("promote", worse, "--force", " ").code == 2

    succeed("promote", worse, "--force", "no lab on site")
    assert find_version("clinic").tags["decision"] == "promoted by force: no lab on site"
    succeed("promote", "clinic/1", "--force", "trial")
    for expected in (worse, "clinic/2"):
        succeed("rollback", "clinic")
        assert diarisk.load("clinic").label == expected
    assert "none to go back to" in command("rollback", "clinic").err
    assert diarisk.load("clinic@challenger").label == worse


def test_shuffled_labels_do_not_pass():
    table = clinic(600)
    ran = command(
        "promote", train(table.assign(dm=np.random.default_rng(0).permutation(table.dm)), name="noise")
    )
    assert ran.code == 1
    assert "FAIL   AUROC" in ran.out


def test_a_leaky_model_is_labelled_and_cannot_even_be_forced():
    leaky = train(pd.concat([clinic(300)] * 2), repeats="leaky", name="leaky")
    assert command("promote", leaky, "--force", "please").code == 1
    assert "(leaky)" in succeed("compare", leaky, "clinic/1").out
    assert "Leaky protocol" in next(Path("outputs/leaky").rglob("report.html")).read_text()


def test_models_from_different_data_need_a_cohort_that_neither_has_seen():
    succeed("promote", train(clinic(200, 1), name="a"), "--force", "to begin with")
    newer = train(clinic(3000, 2), name="a")
    assert "--on FILE" in command("promote", newer).out
    pd.concat([clinic(3000, 3), clinic(200, 1)]).to_csv("seen.csv", index=False)
    assert "FAIL   Unseen by a/1" in command("promote", newer, "--on", "seen.csv").out
    clinic(3000, 3).to_csv("fresh.csv", index=False)
    assert "pass   Log loss over the champion" in succeed("promote", newer, "--on", "fresh.csv").out


def test_the_gate_is_config():
    Path("conf").mkdir()
    Path("conf/gate.yaml").write_text("auroc_low_above: 0.99")
    assert command("promote", "clinic/2").code == 1


def test_an_accepted_giveaway_needs_a_reason():
    table = clinic()
    version = train(table.assign(treated=table.dm), accept="treated", name="given")
    assert "FAIL   Audit" in command("promote", version).out
