"""A real Dask cluster, MLflow server and PostgreSQL, all on 127.0.0.1."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from helpers import (
    DIARISK,
    answers,
    background,
    clinic,
    command,
    free_port,
    kill,
    on_file,
    results,
    shell,
    succeed,
    wait_for,
)

import diarisk
from diarisk.tracking.store import open_store

PASSWORD = "hunter2-hunter2"
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster():
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack:
        stack.enter_context(background([*DASK, "scheduler", "--port", port, *LOOPBACK], port))
        worker = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK]
        workers = [stack.enter_context(background([*worker, "--name", f"w{k}"])) for k in range(2)]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, workers, client


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    flags = [
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        1,
        "--backend-store-uri",
        "sqlite:///team.db",
    ]
    with background(
        [sys.executable, "-m", "mlflow", "server", *flags],
        port,
        {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        cwd=folder,
    ):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{port}")
        yield folder


@pytest.fixture
def postgres():
    programs = Path(
        max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    ).parent
    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")
        Path(folder, "password").write_text(PASSWORD)
        shell(
            programs / "initdb",
            "-D",
            "db",
            "-U",
            "team",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            cwd=folder,
            **user,
        )
        start = [
            programs / "postgres",
            "-D",
            "db",
            "-p",
            port := free_port(),
            "-h",
            "127.0.0.1",
            "-k",
            folder,
        ]
        with background(start, port, cwd=folder, **user) as process:
            wait_for(
                lambda: (
                    subprocess.run(
                        [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
                    ).returncode
                    == 0
                )
            )
            yield f"postgresql://team:{PASSWORD}@127.0.0.1:{port}/postgres"
            process.send_signal(2)
            process.wait(30)


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(cluster):
    address, workers, client = cluster
    shell(*DIARISK, "train", "data=nhanes_2017", "out=local")
    with background(
        [*DIARISK, "train", "data=nhanes_2017", "out=remote", f"compute.scheduler={address}"]
    ) as training:
        wait_for(lambda: len([tasks for tasks in client.processing().values() if tasks]) == 2)
        kill(workers[0])
        assert training.wait(600) == 0
    for key in ("metrics", "threshold", "learners", "shap"):
        assert results("remote")[key] == results("local")[key]

    clinic().to_csv("a.csv", index=False)
    sweep = ["train", "-m", *on_file("a.csv", "sweep=logistic", "sweep.trials=6")]
    shell(*DIARISK, *sweep, "name=here", "out=here")
    shell(*DIARISK, *sweep, "name=there", "out=there", f"compute.scheduler={address}")
    assert results("there")["metrics"] == results("here")["metrics"]


def test_two_machines_share_a_sweep_and_a_registry(server, postgres, workspace, no_figures):
    clinic(600).to_csv(cohort := workspace / "a.csv", index=False)
    sweep = [
        "train",
        "-m",
        *on_file(cohort, "sweep=catboost", "sweep.trials=12", "sweep.batch=1", f"sweep.storage={postgres}"),
    ]
    with ExitStack() as stack:
        machines = []
        for name in ("one", "two"):
            Path(name).mkdir()
            log = stack.enter_context(Path(name, "log").open("w"))
            machines.append(
                stack.enter_context(background([*DIARISK, *sweep], cwd=name, stdout=log, stderr=log))
            )
        assert [machine.wait(600) for machine in machines] == [0, 0], [
            path.read_text() for path in workspace.glob("*/log")
        ]
    store = open_store()
    runs = store.client.search_runs([store.experiment])
    trials = [run for run in runs if run.data.tags["kind"] == "trial"]
    assert len({run.data.tags["process"] for run in trials}) == 2
    assert len({str(run.data.params) for run in trials}) == len(trials) >= 12
    assert sorted(run.data.tags["kind"] for run in runs if run not in trials) == ["sweep", "train"]
    assert not list(workspace.rglob("mlruns"))

    succeed("train", *on_file(cohort, "model=logistic", "out=remote"))
    succeed("compare", "a/1", "a/2")
    for version in ("a/1", "a/2"):
        succeed("promote", version, "--force", "test")
    succeed("rollback", "a")
    assert diarisk.load("a").label == "a/1"
    wrong = command(*sweep, f"sweep.storage={postgres}".replace(PASSWORD, "wrong-password"))
    assert (wrong.code, "wrong-password" in wrong.err) == (2, False)
    for file in filter(Path.is_file, [*workspace.rglob("*"), *server.rglob("*")]):
        assert PASSWORD.encode() not in file.read_bytes(), file

    del os.environ["MLFLOW_TRACKING_URI"]
    succeed("train", *on_file(cohort, "model=logistic", "out=local"))
    assert results("remote")["metrics"] == results("local")["metrics"]
