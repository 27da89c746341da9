"""Runs in the peers' own environment: python peers.py PEER TABLE.parquet RESULT.json

The table has the outcome in `y` and each row's fold in `fold`.
"""

import json
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd


def autogluon(X, y, folder, **settings):
    from autogluon.tabular import TabularPredictor

    predictor = TabularPredictor("y", eval_metric="log_loss", verbosity=0, path=tempfile.mkdtemp(dir=folder))
    predictor.fit(X.assign(y=y), num_cpus=1, excluded_model_types=["FASTAI"], **settings)
    predictor.persist()
    return lambda rows: predictor.predict_proba(rows)[1].to_numpy()


def autogluon_medium(X, y, folder):
    return autogluon(X, y, folder, presets="medium_quality")


def autogluon_best_60s(X, y, folder):
    bagged = {
        "dynamic_stacking": False,
        "num_stack_levels": 0,
        "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"},
    }
    return autogluon(X, y, folder, presets="best_quality", time_limit=60, **bagged)


def flaml_20s(X, y, folder):
    from flaml import AutoML

    model = AutoML()
    model.fit(
        X.copy(), y, task="classification", metric="log_loss", time_budget=20, n_jobs=1, seed=0, verbose=0
    )
    return lambda rows: model.predict_proba(rows.copy())[:, 1]


def ebm(X, y, folder):
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(n_jobs=1).fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def catboost(X, y, folder):
    from catboost import CatBoostClassifier

    text = dict.fromkeys(X.select_dtypes(exclude="number"), "missing")
    model = CatBoostClassifier(cat_features=list(text), thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(X.fillna(text), y)
    return lambda rows: model.predict_proba(rows.fillna(text), thread_count=1)[:, 1]


def logistic(X, y, folder):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(X.select_dtypes("number"))),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def scoring_seconds(score, X):
    """The best of several calls: for one row, for 100,000 complete rows, and for 100,000 as they come."""
    many = [
        rows.sample(100_000, replace=True, random_state=0).reset_index(drop=True) for rows in (X.dropna(), X)
    ]
    sizes = ((X.dropna().head(1), 30), *((rows, 3) for rows in many))
    return [
        min(timeit.repeat(lambda rows=rows: score(rows), number=1, repeat=calls)) for rows, calls in sizes
    ]


def time_scoring(fit, table):
    """Times for each fold's fit, as they depend on which models it keeps."""
    X, trains = table.drop(columns=["y", "fold"]), [table.fold != fold for fold in range(5)]
    with tempfile.TemporaryDirectory() as folder:
        return [scoring_seconds(fit(X[train], table.y[train], folder), X) for train in trains]


def cross_validate(fit, table):
    """Out-of-fold risks and the median CPU time of a fit, which leaves out the first fit's imports."""
    X, risks, seconds = table.drop(columns=["y", "fold"]), np.empty(len(table)), []
    with tempfile.TemporaryDirectory() as folder:
        for fold in range(5):
            test, start = (table.fold == fold).to_numpy(), time.process_time()
            score = fit(X[~test], table.y[~test], folder)
            seconds.append(time.process_time() - start)
            risks[test] = score(X[test])
    return {"risks": risks.tolist(), "cpu": float(np.median(seconds))}


if __name__ == "__main__":
    peer, source, target = sys.argv[1:4]
    measure = time_scoring if "--scoring" in sys.argv else cross_validate
    Path(target).write_text(json.dumps(measure(globals()[peer], pd.read_parquet(source))))
