"""The five tasks, and tables that played no part in choosing the defaults."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold

from diarisk.config.compose import compose
from diarisk.workflows.audit import read_and_audit

TASKS = ("pima", "early_stage", "nhanes_mexican", "nhanes_undiagnosed", "nhanes_labs")


def cohort(name, *overrides):
    return read_and_audit(compose([f"data={name}", *overrides])).cohort


def task(name, *overrides):
    patients = cohort(name, *overrides)
    return with_folds(predictors(patients), patients.sample.y)


def predictors(patients):
    columns = zip(patients.schema.columns, patients.sample.values.T, strict=True)
    X = {
        one.name: pd.Series(values).map(dict(enumerate(one.levels))) if one.levels else values
        for one, values in columns
    }
    return pd.DataFrame(X)


def with_folds(X, y):
    table = X.reset_index(drop=True).assign(y=np.asarray(y).astype(int), fold=0)
    for fold, (_, test) in enumerate(StratifiedKFold(5, shuffle=True, random_state=0).split(X, table.y)):
        table.loc[test, "fold"] = fold
    return table


def wide(rows=2000, columns=500):
    """Correlated columns, of which 12 matter: ten linearly and two by their product."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 20))[:, np.arange(columns) % 20]
    log_odds = X[:, :10] @ np.linspace(0.2, 0.7, 10) + 0.5 * X[:, 10] * X[:, 11] - 1.5
    return pd.DataFrame(X.round(3)).add_prefix("x"), rng.logistic(log_odds) > 0


def untuned(brfss):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    yield "Wisconsin breast cancer", with_folds(X, y)
    yield "simulated, 500 columns", with_folds(*wide())
    if brfss:
        survey = pd.read_csv(brfss).sample(frac=1, random_state=0)
        cases, others = (survey[survey.Diabetes_binary == label] for label in (1, 0))
        parts = {"BRFSS, 2% cases": (200, 9800), "BRFSS, 100 rows": (35, 65)}
        for name, (some, more) in parts.items():
            part = pd.concat([cases.head(some), others.head(more)])
            yield name, with_folds(part.drop(columns="Diabetes_binary"), part.Diabetes_binary)
