"""Made-up cohorts, and ways to run the command."""

import io
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

from diarisk import cli
from diarisk.config.settings import DataSettings
from diarisk.data.audit.audit import audit
from diarisk.data.cohort.cohort import build_cohort

ROOT = Path(__file__).parents[1]
PUBLIC = ROOT.parent / "shared/data"
PIMA = ROOT / "src/diarisk/data/cohorts/pima.csv"
CASES = ROOT / "tests/cases"
DIARISK = [sys.executable, "-m", "diarisk"]
QUICK = ["compute.workers=1", "explain.rows=20", "validation.resamples=200"]
needs_public_data = pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="the public cohorts are not beside the checkout"
)


def clinic(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(25, 80, rows),
            "bmi": rng.normal(29, 4.5, rows).round(2),
            "glucose": rng.lognormal(4.7, 0.2, rows).round(1),
            "sex": rng.choice(["female", "male"], rows),
            "smoking": rng.choice(["never", "former", "current"], rows),
        }
    )
    signal = (
        (table.age - 52) / 20
        + (table.bmi - 29) / 6
        + (table.glucose - 112) / 20
        + (table.smoking == "current")
    )
    table["dm"] = (rng.logistic(signal - 1.2) > 0).astype(int)
    table.loc[rng.random(rows) < 0.1, "bmi"] = np.nan
    table.loc[rng.random(rows) < 0.08, "smoking"] = None
    return table


def cohort_of(table, target="dm", **settings):
    return build_cohort(table, DataSettings(target=target, **settings))


def findings_of(table, target="dm", **settings):
    """The columns that each code names."""
    found = {}
    for finding in audit(cohort_of(table, target, **settings)):
        found.setdefault(finding.code, []).extend(finding.columns)
    return found


class Ran(NamedTuple):
    code: int
    out: str
    err: str


def command(*arguments):
    """Run diarisk in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = cli.run([str(argument) for argument in arguments])
    return Ran(code, out.getvalue(), err.getvalue())


def succeed(*arguments):
    ran = command(*arguments)
    assert ran.code == 0, ran.err
    return ran


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


def on_file(path, *overrides):
    return [f"data.path={path}", "data.target=dm", *QUICK, *overrides]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def background(arguments, port=None, env=None, **options):
    """A process that is killed, with its children, when the block ends."""
    process = psutil.Popen(
        [str(argument) for argument in arguments],
        env=os.environ | (env or {}),
        start_new_session=True,
        **options,
    )
    try:
        if port:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, 9)
    process.wait()


def shell(*arguments, **options):
    ran = subprocess.run([str(argument) for argument in arguments], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


def records_of(table):
    return json.loads(table.to_json(orient="records"))


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False
