"""Whole commands as users run them: start-up, loading, figures and MLflow logging included."""

import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import requests

from benchmarks.tables import wide

DIARISK = [sys.executable, "-m", "diarisk"]


@contextmanager
def workspace():
    data = Path("data").resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(data, "data")
        run("train name=warm")  # creates the store
        yield


def run(command, cores=None):
    """Wall seconds, and the peak memory of all its processes in GB."""
    start, peak = time.perf_counter(), 0
    pinned = ["taskset", "-c", cores] if cores else []
    process = psutil.Popen(
        [*pinned, *DIARISK, *shlex.split(command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
            )
        with suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode not in ((2,) if "mistyped" in command else (0, int("monitor" in command))):
        raise SystemExit(f"`diarisk {command}` ended with code {process.returncode}")
    return time.perf_counter() - start, peak / 2**30


def shown(results):
    return pd.DataFrame(
        {
            name: {"seconds": f"{seconds:.2f}", "GB": f"{memory:.2f}"}
            for name, (seconds, memory) in results.items()
        }
    ).T


def scale(options):
    """A whole study, by size and by cores"""
    with workspace():
        results = {
            f"nhanes, {name}": run("train data=nhanes", cores)
            for name, cores in (("one core", "0"), ("two cores", "0,1"))
        }
        survey = pd.read_csv(options.brfss) if options.brfss else None
        for share in (0.01, 0.1, 1) if options.brfss else ():
            (part := survey.sample(frac=share, random_state=0)).to_csv("brfss.csv", index=False)
            results[f"BRFSS, {len(part):,} rows"] = run(
                "train data.path=brfss.csv data.target=Diabetes_binary", "0,1"
            )
        X, y = wide()
        X.assign(y=y).to_csv("wide.csv", index=False)
        results["simulated, 2,000 rows of 500 columns"] = run("train data.path=wide.csv data.target=y", "0,1")
    return {"diarisk train": shown(results)}


def follow_up_study(options):
    """NAGALA at five years, beside a yes/no study of the same file"""
    commands = {
        "at five years": "train data=nagala",
        "as yes or no": "train data=nagala data.time=null data.time_unit=null data.horizon=null",
    }
    with workspace():
        results = {name: min(run(command) for _ in range(2)) for name, command in commands.items()}
    return {"A whole study of NAGALA": shown(results)}


def verbs(options):
    """Every verb"""
    commands = [
        "--help",
        "train mistyped=1",
        "audit",
        "audit data.path=100k.csv data.target=diabetes_diagnosed data.drop=[diabetes]",
        "train",
        "train experiment=two_stage name=cascade",
        "train experiment=symptom_stack",
        "train experiment=sex_specific",
        "train -m sweep=catboost",
        "train data=nhanes_labs",
        "train data=nhanes_labs model=logistic",
        "validate pima/1 frankfurt",
        "validate nhanes_labs/1 100k.csv",
        "compare pima/1 pima/2",
        "compare nhanes_labs/1 nhanes_labs/2",
        "promote pima/1",
        "predict pima 1.csv",
        "predict model_folder 1.csv",
        "predict pima 1.csv --explain",
        "predict nhanes_labs/1 100k.csv",
        "predict nhanes_labs/1 data/nhanes.csv --explain",
    ]
    with workspace():
        pd.read_csv("data/pima.csv").head(1).to_csv("1.csv", index=False)
        shutil.copytree(next(Path("mlruns").rglob("MLmodel")).parent, "model_folder")
        many = (
            pd.read_csv("data/nhanes.csv").drop(columns="seqn").sample(100_000, replace=True, random_state=0)
        )
        many.assign(bmi=(many.bmi + pd.RangeIndex(len(many)) / 1e5).round(5)).to_csv("100k.csv", index=False)
        results = {f"`{command}`": run(command) for command in commands}
        return {"diarisk ...": shown(results), "diarisk serve pima": served()}


def new_site(options):
    """The verbs that take a model to another cohort, on small, long and wide ones"""
    with workspace():
        nhanes, (X, y) = pd.read_csv("data/nhanes.csv").drop(columns="seqn"), wide(3000)
        early, later = nhanes[nhanes.cycle < "2015"], nhanes[nhanes.cycle > "2015"]
        later = later.assign(waist_cm=later.waist_cm / 2.54).rename(columns={"waist_cm": "Waist (in)"})
        many = later.sample(200_000, replace=True, random_state=0)
        many = many.assign(bmi=(many.bmi + pd.RangeIndex(len(many)) / 1e6).round(6))
        files = {"early": early, "small": later.head(500), "long": many}
        for name, table in (files | {"first": X.assign(y=y)[:1000], "wide": X.assign(y=y)[1000:]}).items():
            table.to_csv(f"{name}.csv", index=False)
        for model in ("ensemble", "logistic"):
            run(f"train data=nhanes_labs data.path=early.csv data.id=null model={model}")
            run(f"train data.path=first.csv data.target=y model={model}")
        cohorts = {
            "500 rows": ("nhanes_labs", "small.csv"),
            "200,000 rows": ("nhanes_labs", "long.csv"),
            "2,000 rows of 500 columns": ("first", "wide.csv"),
        }
        commands = {
            "predict": "{0}/1 {1}",
            "validate": "{0}/1 {1}",
            "compare": "{0}/1 {0}/2 --on {1}",
            "update": "{0}/1 {1}",
            "monitor": "{0}/1 {1}",
        }
        times = {
            size: {
                f"`{verb}`": "{:.1f} s, {:.1f} GB".format(*run(f"{verb} {arguments.format(*names)}"))
                for verb, arguments in commands.items()
            }
            for size, names in cohorts.items()
        }
    return {"At a new site": pd.DataFrame(times)}


def served():
    records, start = pd.read_csv("data/pima.csv").to_dict("records"), time.perf_counter()
    with (
        subprocess.Popen(
            [*DIARISK, "serve", "pima", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as server,
        requests.Session() as client,
    ):
        url = server.stdout.readline().split(" at ")[1].split(". ")[0]
        client.get(f"{url}/health")
        times = {"start": time.perf_counter() - start}
        for name, query, body in (
            ("1 record", "", records[0]),
            ("1 record, explained", "?explain=true", records[0]),
            ("7,680 records", "", records * 10),
        ):
            times[name] = min(
                client.post(f"{url}/predict{query}", json=body).elapsed.total_seconds() for _ in range(10)
            )
        server.terminate()
    return pd.DataFrame({"milliseconds": {name: f"{1000 * seconds:,.1f}" for name, seconds in times.items()}})
