"""The built wheel, in an empty environment and an unrelated folder, runs what the docs show."""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, answers, background, clinic, free_port, shell, wait_for


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's `bin`. Set RELEASE_PYTHON to try another interpreter."""
    folder = tmp_path_factory.mktemp("release")
    shell(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    shell(os.environ.get("RELEASE_PYTHON", sys.executable), "-m", "venv", folder / "venv")
    shell(folder / "venv/bin/pip", "install", "--constraint", ROOT / "constraints.txt", *folder.glob("*.whl"))
    return folder / "venv/bin"


@pytest.fixture(autouse=True)
def elsewhere(workspace, monkeypatch):
    (workspace / "étude 2024").mkdir()
    monkeypatch.chdir("étude 2024")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def visits(rows, seed):
    table = clinic(rows, seed)
    return table.assign(patient=[f"{seed}-{k}" for k in range(rows)], dm=table.dm.map({0: "no", 1: "yes"}))


def in_the_north(rows, seed):
    """Other names, units and codes, and far less diabetes."""
    table, spared = visits(rows, seed), np.random.default_rng(seed).random(rows) < 0.3
    return table.assign(
        FPG=(table.glucose / 18.016).round(2),
        sex=table.sex.str[0].str.upper(),
        dm=table.dm.mask(spared, "no"),
    ).drop(columns="glucose")


def write_the_guides_files():
    for name, rows, seed in (("cohort.xlsx", 1500, 0), ("later.csv", 1500, 1), ("patients.csv", 5, 2)):
        table = visits(rows, seed)
        table = table.assign(
            bmi=table.bmi.fillna(0), on_metformin=table.dm, hba1c=5 + (table.dm == "yes") + table.age / 100
        )
        (table.to_excel if name.endswith("xlsx") else table.to_csv)(name, index=False)
    in_the_north(2000, 3).to_csv("north.csv", index=False)
    days = pd.date_range("2025-01-01", periods=90).repeat(10)
    in_the_north(900, 4).drop(columns="dm").assign(seen_on=days).to_csv("visits.csv", index=False)
    Path("conf/data").mkdir(parents=True)
    for name, text in zip(("clinic", "north"), blocks("docs/guide.md", "yaml"), strict=True):
        Path(f"conf/data/{name}.yaml").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_commands_that_the_docs_show(installed, page):
    write_the_guides_files()
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("diarisk ")]
    assert len(commands) >= 5
    for _, *arguments in commands:
        if arguments[0] in ("serve", "ui"):
            with background([installed / "diarisk", *arguments, "--port", port := free_port()], port):
                wait_for(lambda port=port: answers(f"http://127.0.0.1:{port}/health"))
        else:
            assert "Warning" not in shell(installed / "diarisk", *arguments).stderr
    for code in blocks(page, "python"):
        assert shell(installed / "python", "-c", code).stderr == ""


@pytest.mark.parametrize(
    ("number", "name"), [(1, "ensemble"), (1, "everything"), (2, "ensemble"), (2, "stacks")]
)
def test_the_stored_models_open(installed, number, name):
    stored = ROOT / f"tests/fixtures/format_{number}"
    shell(installed / "diarisk", "predict", stored / name, stored / "expected.csv", "--out", "out.csv")
    found = pd.read_csv("out.csv")
    np.testing.assert_allclose(found.risk, found[name], rtol=0, atol=1e-9)
