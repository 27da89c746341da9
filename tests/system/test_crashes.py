"""Commands that are killed, or that run at once, leave the workspace sound."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import DIARISK, PUBLIC, QUICK, background, clinic, needs_public_data, on_file, shell, succeed

import diarisk
from diarisk.tracking.store import open_store

pytestmark = pytest.mark.usefixtures("no_figures")
TRAIN = ["train", *on_file("clinic.csv", "data.positive=Diabetic", "model=logistic")]
KILLER = """
import os, pkgutil, sys
from diarisk import cli
from diarisk.workflows import study
study.render = lambda *_: {}
target, calls, signal = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
home, name = target.rsplit(".", 1)
original = getattr(owner := pkgutil.resolve_name(home), name)
def then_die(*given, **named):
    global calls
    result, calls = original(*given, **named), calls - 1
    if not calls:
        os.kill(os.getpid(), signal)
    return result
setattr(owner, name, then_die)
del sys.argv[1:4]
cli.main()
"""


def killed_after(target, *arguments, calls=1, signal=9):
    """Run a command, which gets the signal as soon as `target` has returned so many times."""
    ran = subprocess.run(
        [sys.executable, "-c", KILLER, target, str(calls), str(signal), *map(str, arguments)],
        capture_output=True,
        text=True,
    )
    assert ran.returncode == (-9 if signal == 9 else 130), ran.stderr


def statuses():
    store = open_store()
    return [
        run.info.status for run in store.client.search_runs([store.experiment], order_by=["start_time ASC"])
    ]


@pytest.mark.parametrize(
    ("target", "signal", "status"),
    [
        ("mlflow.MlflowClient.log_batch", 9, "KILLED"),
        ("mlflow.MlflowClient.log_artifacts", 9, "KILLED"),
        ("mlflow.MlflowClient.create_model_version", 9, "KILLED"),
        ("mlflow.MlflowClient.create_model_version", 15, "KILLED"),
        ("mlflow.MlflowClient.set_registered_model_alias", 9, "FINISHED"),
    ],
)
def test_a_killed_training(trained, target, signal, status):
    succeed("promote", "clinic/2")
    killed_after(target, *TRAIN, signal=signal)
    assert diarisk.load("clinic").label == "clinic/2"
    diarisk.load("clinic@challenger")
    succeed(*TRAIN)
    assert statuses() == ["FINISHED", "FINISHED", status, "FINISHED"]
    versions = open_store().client.search_model_versions()
    assert len([diarisk.load(f"clinic/{one.version}") for one in versions]) == statuses().count("FINISHED")


def test_killed_while_the_store_is_created():
    clinic().to_csv("a.csv", index=False)
    killed_after("alembic.operations.Operations.create_table", "train", *on_file("a.csv"), calls=5)
    succeed("train", *on_file("a.csv", "model=logistic"))
    assert not list(Path("mlruns").glob(".draft*"))


@pytest.mark.parametrize(
    "target", ["optuna.Study.ask", "optuna.Study.tell", "mlflow.MlflowClient.create_model_version"]
)
def test_a_killed_sweep(trained, target):
    sweep = [*TRAIN, "-m", "sweep=logistic", "sweep.trials=6"]
    killed_after(target, *sweep, calls=1 if "version" in target else 3)
    assert "6 complete, 0 failed" in succeed(*sweep).out
    assert "RUNNING" not in statuses()
    assert len(open_store().client.search_model_versions()) == 3


@pytest.mark.parametrize(
    ("target", "calls", "champion"),
    [
        ("set_model_version_tag", 1, "clinic/2"),
        ("set_model_version_tag", 3, "clinic/2"),
        ("set_registered_model_alias", 1, "clinic/1"),
    ],
)
def test_a_killed_promotion(trained, target, calls, champion):
    succeed("promote", "clinic/2")
    killed_after(
        f"mlflow.MlflowClient.{target}", *(promote := ["promote", "clinic/1", "--force", "test"]), calls=calls
    )
    assert diarisk.load("clinic").label == champion
    succeed(*promote)
    succeed("rollback", "clinic")
    assert diarisk.load("clinic").label == "clinic/2"


@needs_public_data
@pytest.mark.parametrize("calls", [1, 4])
def test_a_killed_fetch(calls):
    killed_after("pathlib.Path.write_bytes", "fetch", "--from", PUBLIC, calls=calls)
    assert len(list(Path("data").iterdir())) == calls - 1
    shell(*DIARISK, "fetch", "--from", PUBLIC)
    assert len(list(Path("data").iterdir())) == 5


def test_four_trainings_at_once_in_a_new_workspace():
    clinic().to_csv("a.csv", index=False)
    with ExitStack() as stack:
        trainings = [
            stack.enter_context(background([*DIARISK, "train", *on_file("a.csv", "model=logistic")]))
            for _ in range(4)
        ]
        assert [training.wait(600) for training in trainings] == [0] * 4
    assert len({diarisk.load(f"a/{number}").card.run_id for number in (1, 2, 3, 4)}) == 4
    assert diarisk.load("a@challenger").label == "a/4"
    assert len(list(Path("outputs").rglob("results.json"))) == 4


def mounted(mount, *arguments):
    """Run diarisk where only it sees the mount. Permissions would not bind root."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    script = f'mount {mount} && cd / && cd "$OLDPWD" && exec "$@"'
    return subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *DIARISK, *arguments], capture_output=True, text=True
    )


@pytest.mark.parametrize("kilobytes", [300, 1500, 2500])
def test_a_full_disk_gets_a_short_message(kilobytes):
    ran = mounted(f"-t tmpfs -o size={kilobytes}k tmpfs .", "train", "model=logistic", *QUICK)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1), ran.stderr
    assert "disk is full" in ran.stderr


@pytest.mark.parametrize("moved", [True, False])
def test_a_read_only_workspace_scores_and_compares(trained, moved):
    if not moved:
        open_store()
    clinic(1).to_csv("one.csv", index=False)
    for arguments in (["predict", "clinic/1", "one.csv", "--explain"], ["compare", "clinic/1", "clinic/2"]):
        ran = mounted("--bind -o ro . .", *arguments)
        assert ran.returncode == 0, ran.stderr
    assert "Cannot write" in mounted("--bind -o ro . .", "audit").stderr
