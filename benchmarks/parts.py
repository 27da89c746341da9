"""Explanation, imputation, selection and intervals, beside the usual Python route."""

import pickle
import time
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import shap
from scipy.special import logit
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid

from benchmarks.tables import cohort
from diarisk.config.compose import compose
from diarisk.evaluation.bootstrap import estimate
from diarisk.evaluation.predictions import Predictions
from diarisk.explain.sampled import enumerated
from diarisk.explain.shapley import contributions, unwrapped
from diarisk.models.centres import typical_rows
from diarisk.models.crossfit import fitted
from diarisk.models.folds import stratified_folds
from diarisk.models.genetic import GeneticSelector, remembered
from diarisk.models.impute import MissForest, nrmse
from diarisk.workflows.building import build_model


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def line(ours, theirs, note=""):
    return {"diarisk": f"{ours:.3g}", "peer": f"{theirs:.3g}", "ratio": f"{theirs / ours:.0f}×", "also": note}


def shapley(dataset, *overrides):
    sample = cohort(dataset, *overrides).sample
    model = unwrapped(fitted(build_model(compose([f"data={dataset}", *overrides])), sample).part)
    rows, background = sample.values[:50], typical_rows(sample, 32)
    ours, explained = timed(lambda: contributions(model, rows, background).values)
    theirs, sampled = timed(
        lambda: shap.KernelExplainer(model.log_odds, background).shap_values(rows, l1_reg=False, silent=True)
    )
    truth = enumerated(model.log_odds, rows[:6], background)
    mine, other = (np.abs(values[:6] - truth).sum() / np.abs(truth).sum() for values in (explained, sampled))
    return line(ours, theirs, f"error against enumeration: {mine:.2g}; peer {other:.2g}")


def missforest():
    sample = cohort("pima").sample
    gaps = np.isnan(sample.values)
    complete = sample.rows(~gaps.any(axis=1))
    usual = IterativeImputer(RandomForestRegressor(random_state=0), max_iter=10, random_state=0)
    theirs, _ = timed(lambda: usual.fit_transform(sample.values))
    ours, mine = timed(lambda: [imputer := fitted(MissForest(), sample), imputer.apply(sample.values)][0])
    smaller = len(pickle.dumps(usual)) / len(pickle.dumps(mine))
    errors = []
    for seed in range(3):  # complete rows, given the gaps of rows drawn at random
        masked = np.where(
            gaps[np.random.default_rng(seed).permutation(len(gaps))[: len(complete)]], np.nan, complete.values
        )
        filled = (
            fitted(MissForest(), replace(complete, values=masked)).apply(masked),
            usual.fit_transform(masked),
        )
        errors.append([nrmse(complete.values, masked, one) for one in filled])
    return line(
        ours, theirs, "{:.0f}× smaller; NRMSE {:.2f}; peer {:.2f}".format(smaller, *np.mean(errors, axis=0))
    )


def genetic():
    sample = cohort("nhanes_mexican").sample
    sample = sample.rows(~np.isnan(sample.values).any(axis=1))
    scores, folds = (
        (sample.values - sample.values.mean(axis=0)) / sample.values.std(axis=0),
        stratified_folds(sample, 3, 0),
    )

    @cache
    def score(subset):
        return cross_val_score(NearestCentroid(), scores[:, sorted(subset)], sample.y, cv=folds).mean()

    width = len(sample.features)
    fitness = remembered(
        lambda subsets: np.array([score(frozenset(subset)) for subset in subsets.tolist()]), width
    )
    ours, _ = timed(lambda: fitted(GeneticSelector(), sample))
    theirs, _ = timed(lambda: GeneticSelector().evolve(fitness, width))
    return line(ours, theirs, f"{score.cache_info().currsize:,} distinct subsets")


def intervals(rows):
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 4, rows)
    y = (rng.random(rows) < risk).astype(int)

    def loop():
        for drawn in (rng.integers(rows, size=rows) for _ in range(1000)):
            truth, scores = y[drawn], risk[drawn]
            for metric in (
                metrics.roc_auc_score,
                metrics.average_precision_score,
                metrics.log_loss,
                metrics.brier_score_loss,
            ):
                metric(truth, scores)
            metrics.confusion_matrix(truth, scores >= 0.2)
            LogisticRegression(alpha=0).fit(logit(scores)[:, None], truth)

    return line(timed(lambda: estimate([Predictions.of(y, risk, 0.2)]))[0], timed(loop)[0], "1,000 resamples")


def parts(options):
    """Parts"""
    warnings.simplefilter("ignore")
    rows = {
        "SHAP, default ensemble, 17 columns, 50 rows": shapley("nhanes_labs"),
        "SHAP, symptom stack, 16 columns, 50 rows": shapley("early_stage", "experiment=symptom_stack"),
        "SHAP, a stack on NHANES (age 70 up), 15 columns, 50 rows": shapley(
            "nhanes_2017", "model=stack", "data.where=['age>=70']"
        ),
        "MissForest on Pima": missforest(),
        "Genetic selection, 1,200 searches": genetic(),
        "Intervals, 1,000 rows": intervals(1000),
        "Intervals, 20,000 rows": intervals(20_000),
    }
    return {"CPU seconds": pd.DataFrame(rows).T}
