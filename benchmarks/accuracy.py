"""Log loss, fitting time and scoring time beside AutoML."""

import json
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

import diarisk
from benchmarks import peers, tables

PEERS = ("autogluon_medium", "autogluon_best_60s", "flaml_20s", "ebm", "catboost", "logistic")


def ours(X, y, folder):
    model = diarisk.RiskEnsemble().fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def peer(python, name, table, *flags, script=peers):
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(source := Path(folder, "table.parquet"))
        subprocess.run(
            [python, script.__file__, name, source, "result.json", *flags],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        return json.loads(Path(folder, "result.json").read_text())


def beside(options, named_tables, names):
    losses, times = {}, {}
    for title, table in named_tables:
        results = {"diarisk": peers.cross_validate(ours, table)} | {
            name: peer(options.peers, name, table) for name in names
        }
        losses[title] = {name: log_loss(table.y, result["risks"]) for name, result in results.items()}
        times[title] = {name: result["cpu"] for name, result in results.items()}
        print(title, losses[title], times[title], flush=True)
    losses, times = pd.DataFrame(losses).T, pd.DataFrame(times).T
    losses.loc["mean"] = losses.mean()
    ratio = (times.autogluon_medium / times.diarisk).map("{:.1f}×".format)
    return {
        "Log loss, out of fold": losses.map("{:.4f}".format),
        "CPU seconds for one fit": times.map("{:.2f}".format).assign(**{"AutoGluon medium / diarisk": ratio}),
    }


def accuracy(options):
    """The five tasks"""
    return beside(options, ((name, tables.task(name)) for name in tables.TASKS), PEERS)


def untuned(options):
    """Tables that the defaults were not chosen on"""
    return beside(options, tables.untuned(options.brfss), ("autogluon_medium", "catboost", "logistic"))


def scoring(options):
    """Scoring through `diarisk.load(...).predict`, beside AutoGluon medium held in memory"""
    sizes = {
        f"{size}, milliseconds": {}
        for size in ("1 complete row", "100,000 complete rows", "100,000 rows with their gaps")
    }
    for name in tables.TASKS:
        table = tables.task(name)
        X = table.drop(columns=["y", "fold"])
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            study = diarisk.train(X.assign(y=table.y)[table.fold != 4], "y", overrides=["compute.workers=1"])
            mine = 1000 * np.array(peers.scoring_seconds(diarisk.load(study.version).predict, X))
        theirs = 1000 * np.array(peer(options.peers, "autogluon_medium", table, "--scoring")).T
        for rows, own, folds in zip(sizes.values(), mine, theirs, strict=True):
            rows[name] = {
                "diarisk": f"{own:.2f}",
                "AutoGluon, median fit": f"{np.median(folds):.2f} ({np.median(folds) / own:.1f}×)",
                "AutoGluon, fastest fit": f"{folds.min():.2f} ({folds.min() / own:.1f}×)",
            }
    return {size: pd.DataFrame(rows).T for size, rows in sizes.items()}
