"""False alarms and caught faults in monitoring, beside Evidently's defaults."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import diarisk
from benchmarks import drift_peer, tables
from diarisk.evaluation.drift import alarms

SPLITS = 20
# The rows to train on, then a column with the factor to its other unit, and a test that may be dropped.
COHORTS = {
    "nhanes_mexican": (400, "fasting_glucose_mg_dl", 18.016, "hdl_mg_dl"),
    "nhanes_labs": (2000, "waist_cm", 2.54, "triglycerides_mg_dl"),
}
LIKE = ("200 like rows", "200,000 like rows")


def batches(name, pool, study, rng):
    """Each kind of batch, the column at fault, and its rows. None is of a training patient."""
    _, converted, factor, dropped = COHORTS[name]
    importance = study.results["shap"]
    leading = max((one for one in study.model.schema.columns if one.sd), key=lambda one: importance[one.name])

    def drawn(rows):
        return pool.sample(rows, replace=rows > len(pool), random_state=rng).reset_index(drop=True)

    yield from ((LIKE[0], None, drawn(200)) for _ in range(5))
    yield LIKE[1], None, drawn(200_000)
    for sign in (1, -1):
        for kind, column, change in (
            ("a changed unit", converted, lambda values: values / factor),
            ("a shift of half an SD", leading.name, lambda values, by=sign * leading.sd / 2: values + by),
            ("a test no longer done", dropped, lambda values: values * np.nan),
        ):
            batch = drawn(500)
            yield kind, column, batch.assign(**{column: change(batch[column])})


def ours(model, batch):
    start = time.process_time()
    raised = alarms(model, batch, model.risks(model.schema.conform(batch)))
    return {"drifted": [alarm.predictor for alarm in raised], "cpu": time.process_time() - start}


def evidently(python, reference, drawn):
    with tempfile.TemporaryDirectory() as folder:
        reference.to_parquet(Path(folder, "reference.parquet"), index=False)
        for k, batch in enumerate(drawn):
            batch.to_parquet(Path(folder, f"batch{k:03}.parquet"))
        quiet = os.environ | {"DO_NOT_TRACK": "1", "PYTHONWARNINGS": "ignore"}
        subprocess.run([python, drift_peer.__file__, folder], check=True, env=quiet)
        return json.loads(Path(folder, "verdicts.json").read_text())


def trials(name, python):
    table = tables.task(name).drop(columns="fold")
    for split in range(SPLITS):
        rng = np.random.default_rng(split)
        training = table.sample(COHORTS[name][0], random_state=rng)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            study = diarisk.train(training, "y", overrides=["compute.workers=1", "explain.rows=100"])
        kinds, columns, drawn = zip(
            *batches(name, table.drop(training.index).drop(columns="y"), study, rng), strict=True
        )
        theirs = evidently(python, training.drop(columns="y"), drawn)
        for kind, column, batch, peer in zip(kinds, columns, drawn, theirs, strict=True):
            own, drifted = ours(study.model, batch), peer["drifted"] or []
            yield {
                "batch": f"{kind}, {name}",
                "diarisk": column in own["drifted"] if column else bool(own["drifted"]),
                "Evidently, a column": column in drifted if column else bool(drifted),
                "Evidently, the dataset": len(drifted) >= batch.shape[1] / 2,
                "Evidently, an error": peer["drifted"] is None,
                "ratio": peer["cpu"] / own["cpu"],
            }


def monitoring(options):
    """Alarms on like batches and on faulty ones, beside Evidently"""
    outcomes = pd.DataFrame(trial for name in COHORTS for trial in trials(name, options.peers))
    by_batch = outcomes.groupby("batch")
    counts = by_batch[list(outcomes.columns[1:-1])].agg(lambda raised: f"{raised.sum()} of {len(raised)}")
    counts["CPU, Evidently / diarisk"] = by_batch.ratio.median().map("{:.1f}×".format)
    return {"Batches with an alarm": counts}
