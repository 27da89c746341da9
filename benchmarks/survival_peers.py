"""Runs in the peers' own environment: python survival_peers.py PEER TABLE.parquet RESULT.json

The table has `time` in horizons, `event` (0 left, 1 the outcome, 2 the competing event) and `fold`.
With the folder's name alone, it writes scikit-survival's cohorts there.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

GRID = np.arange(1, 41) / 40


def cause_specific(make, X, times, events):
    """A model of each cause's hazard, put together as the first cause's cumulative incidence."""
    from sksurv.util import Surv

    models = [make().fit(X, Surv.from_arrays(events == cause, times)) for cause in range(1, events.max() + 1)]

    def hazards(model, rows):
        cumulative = model.predict_cumulative_hazard_function(rows, return_array=True)
        at_grid = np.pad(cumulative, ((0, 0), (1, 0)))[:, np.searchsorted(model.unique_times_, GRID, "right")]
        return np.diff(at_grid, prepend=0)

    def risks(rows):
        steps = np.array([hazards(model, rows) for model in models])
        total = steps.sum(axis=0)
        leaving = -np.diff(np.exp(-total.cumsum(axis=1)), prepend=1)
        return (leaving * steps[0] / np.maximum(total, 1e-300)).sum(axis=1)

    return risks


def cox(X, times, events):
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    return cause_specific(lambda: CoxPHSurvivalAnalysis(alpha=1.0), X, times, events)


def forest(X, times, events):
    from sksurv.ensemble import RandomSurvivalForest

    def make():
        return RandomSurvivalForest(100, min_samples_leaf=15, random_state=0)

    return cause_specific(make, X, np.ceil(40 * times) / 40, events)


def survival_boost(X, times, events):
    from hazardous import SurvivalBoost

    model = SurvivalBoost(show_progressbar=False, random_state=0)
    model.fit(X, pd.DataFrame({"event": events, "duration": times}))
    return lambda rows: model.predict_cumulative_incidence(rows, times=np.array([1.0]))[:, 1, 0]


def cross_validate(fit, table):
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X = pd.get_dummies(table.drop(columns=["time", "event", "fold"]), drop_first=True, dtype=float)
    risks, seconds = np.empty(len(table)), []
    for fold in range(5):
        train, start = (table.fold != fold).to_numpy(), time.process_time()
        scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        score = fit(
            scale.fit_transform(X[train]), table.time[train].to_numpy(), table.event[train].to_numpy()
        )
        seconds.append(time.process_time() - start)
        risks[~train] = score(scale.transform(X[~train]))
    return {"risks": risks.tolist(), "cpu": float(np.median(seconds))}


def write_cohorts(folder):
    from sksurv import datasets

    X, y = datasets.load_flchain()
    event = np.where(X.chapter == "Circulatory", 1, 2) * y["death"]
    X.drop(columns="chapter").assign(days=y["futime"], event=event).to_csv(
        folder / "flchain.csv", index=False
    )
    for name, (X, y) in (("gbsg2", datasets.load_gbsg2()), ("whas500", datasets.load_whas500())):
        event, days = (y[field] for field in y.dtype.names)
        X.assign(days=days, event=event.astype(int)).to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        write_cohorts(Path(sys.argv[1]))
    else:
        peer, source, target = sys.argv[1:]
        Path(target).write_text(json.dumps(cross_validate(globals()[peer], pd.read_parquet(source))))
