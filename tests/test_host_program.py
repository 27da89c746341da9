"""A program that uses diarisk keeps its own settings."""

import sys

from helpers import QUICK, clinic, shell

PROGRAM = f"""
import logging, os

before = dict(os.environ)
import diarisk
import mlflow, optuna, pandas
from diarisk.models.recipe import Recipe
from diarisk.models.tuning import Tuner

def settings():
    ours = sorted(name for name in os.environ.keys() - before.keys() if name.startswith("MLFLOW"))
    return ours, logging.getLogger("mlflow").level, optuna.logging.get_verbosity()

optuna.logging.set_verbosity(optuna.logging.DEBUG)
print(settings())
table = pandas.read_csv("clinic.csv")
space = dict(logistic=dict(penalty=dict(low=0.1, high=10.0)))
Recipe(tune=Tuner(space, 2)).fit(table.drop(columns="dm"), table.dm)
diarisk.load(diarisk.train(table, "dm", model="logistic", overrides={QUICK}).version)
print(settings())
"""


def test_only_mlflows_calls_home_are_turned_off():
    clinic(150).to_csv("clinic.csv", index=False)
    ran = shell(sys.executable, "-c", PROGRAM, env={"PATH": "/usr/bin:/bin"})
    expected = "(['MLFLOW_DISABLE_TELEMETRY', 'MLFLOW_MODEL_CATALOG_URI'], 20, 10)"
    assert (ran.stdout.splitlines(), ran.stderr) == ([expected] * 2, "")
