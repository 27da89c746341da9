"""Scoring with a predictor left blank, beside a model that was refitted without it."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss

from benchmarks import tables
from diarisk import RiskEnsemble
from diarisk.models.blanks import often_missing

DIAGNOSED = (
    "data.target=diabetes_diagnosed",
    "data.defines_outcome=[diabetes]",
    "data.predictors=[age,sex,race_ethnicity,bmi,waist_cm,sbp_mmhg,hdl_mg_dl,fasting_glucose_mg_dl,hba1c_pct]",
)


def named_tables(brfss):
    for name in ("nhanes_mexican", "nhanes_undiagnosed", "nhanes_labs"):
        yield name, tables.task(name)
    yield "nhanes, diagnosed, with HbA1c", tables.task("nhanes", *DIAGNOSED)
    for name in ("nhanes_2017", "pima", "early_stage"):
        yield name, tables.task(name)
    if brfss:
        survey = pd.read_csv(brfss).sample(10_000, random_state=0)
        yield (
            "BRFSS, 10,000 rows",
            tables.with_folds(survey.drop(columns="Diabetes_binary"), survey.Diabetes_binary),
        )


def fold_risks(X, y, test, sets):
    """For each set of predictors: the risks with it blank, and those of a model that never had it."""
    model, risks = RiskEnsemble().fit(X[~test], y[~test]), {}
    for name, blank in sets.items():
        refitted = RiskEnsemble().fit(X[~test].drop(columns=blank), y[~test])
        risks[name, "blank"] = model.predict_proba(X[test].assign(**dict.fromkeys(blank, np.nan)))[:, 1]
        risks[name, "refitted"] = refitted.predict_proba(X[test])[:, 1]
    return pd.DataFrame(risks, index=X.index[test])


def blanks(options):
    """Blank values"""
    lines = {}
    for title, table in named_tables(options.brfss):
        X, y = table.drop(columns=["y", "fold"]), table.y
        labs = [name for name in X if name.endswith(("_mg_dl", "_pct"))]
        sets = {name: [name] for name in X} | ({"labs": labs} if labs else {})
        risks = pd.concat(
            Parallel(2)(delayed(fold_risks)(X, y, table.fold == fold, sets) for fold in range(5))
        ).sort_index()
        loss = risks.apply(lambda risk, y=y: log_loss(y, risk)).unstack()
        excess, ratio = loss.blank - loss.refitted, y.sum() / risks.xs("blank", axis=1, level=1).sum()
        often = often_missing(np.where(X.isna(), np.nan, 0))
        for kind, names in (
            ("each seldom missing", X.columns[~often]),
            ("each often missing", X.columns[often]),
            ("all laboratory values", ["labs"] * bool(labs)),
        ):
            if len(names):
                worst, ends = (
                    excess[names].idxmax(),
                    dict.fromkeys(ratio[names].agg(["min", "max"]).map("{:.2f}".format)),
                )
                lines[title, kind] = {
                    "Left blank": kind,
                    "Log loss over the refitted model, at worst": f"{excess[worst]:+.4f}"
                    + f" ({worst})" * (worst != "labs"),
                    "Observed / expected": " to ".join(ends),
                }
    return {"Cohort": pd.DataFrame(lines).T.droplevel(1)}
