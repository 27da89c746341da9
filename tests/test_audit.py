import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, clinic, command, findings_of, on_file, results

from diarisk.data.audit import riley
from diarisk.data.findings import SEVERITIES

TABLE = clinic(1500)
RNG = np.random.default_rng(1)
MOST = TABLE.dm.astype(bool) & (RNG.random(1500) < 0.7)


@pytest.mark.parametrize(
    ("code", "column"),
    [
        ("gives-outcome-away", TABLE.dm),
        ("gives-outcome-away", MOST),
        ("gives-outcome-away", np.where(MOST, RNG.uniform(6.5, 12, 1500), RNG.uniform(4, 6.4, 1500))),
        ("gives-outcome-away", np.where(MOST, RNG.choice(list("abcdef"), 1500), "none")),
        ("missingness-gives-outcome-away", np.where(TABLE.dm == 1, np.nan, RNG.random(1500))),
        ("missingness-gives-outcome-away", np.where(MOST, np.nan, RNG.random(1500))),
        ("strong-predictor", RNG.normal(1.7 * TABLE.dm)),
        ("impossible-zeros", TABLE.glucose.mask(RNG.random(1500) < 0.05, 0)),
        ("sentinel-code", TABLE.glucose.mask(RNG.random(1500) < 0.05, 999)),
        ("sentinel-code", TABLE.age.mask(RNG.random(1500) < 0.05, -1)),
        ("heavy-missingness", TABLE.glucose.mask(RNG.random(1500) < 0.6)),
        ("constant-column", 3),
        ("constant-column", np.nan),
    ],
)
def test_each_fault_is_found_and_nothing_else(code, column):
    assert findings_of(TABLE.assign(x=column)) == {code: ["x"]}


@pytest.mark.parametrize("name", ["HbA1c", "diabetes_medication", "AgeAtDiagnosis", "metformin"])
def test_suspicious_names_warn(name):
    assert findings_of(TABLE.rename(columns={"age": name})) == {"suspicious-name": [name]}


def test_a_copy_of_the_label_stops_even_a_small_study():
    table = clinic(50)
    assert findings_of(table.assign(x=table.dm))["gives-outcome-away"] == ["x"]


@pytest.mark.parametrize("seed", range(10))
def test_noise_stops_nothing(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows := rng.choice([40, 400]), 30))).mask(
        rng.random((rows, 30)) < 0.2
    )
    table = table.assign(
        site=rng.integers(rows // 5, size=rows).astype(str), dm=np.arange(rows) < max(12, rows // 20)
    )
    assert all(SEVERITIES[code] != "stop" for code in findings_of(table, categorical=["site"]))


def test_repeats_with_conflicting_outcomes():
    flipped = TABLE.head(30).assign(dm=1 - TABLE.dm)
    assert set(findings_of(pd.concat([TABLE, flipped, TABLE.tail(30)]))) == {
        "repeated-rows",
        "conflicting-repeats",
    }


def test_riley_matches_the_worked_example():
    assert riley(24, 0.174, 0.288) == (623, 662, 221)
    assert "few-events" in findings_of(clinic(150))


def test_a_stopped_study_writes_its_results_and_registers_nothing(workspace, no_figures):
    TABLE.assign(treated=MOST).to_csv("a.csv", index=False)
    for verb in ("audit", "train"):
        ran = command(verb, *on_file("a.csv", f"out={verb}"))
        assert ran.code == 2
        assert "data.drop=[treated]" in ran.out + ran.err
        assert results(verb)["findings"][0]["severity"] == "stop"
    assert not (workspace / "mlruns").exists()
    assert command("audit", *on_file("a.csv", "out=kept", "data.accept=[TREATED]")).code == 0
    assert results("kept")["findings"][0]["code"] == "accepted-giveaway"


def test_the_docs_give_every_code_with_its_severity():
    entries = re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", (ROOT / "docs/audit.md").read_text(), re.MULTILINE)
    assert dict(entries) == SEVERITIES
