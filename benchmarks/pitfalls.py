"""Each mistake's number beside the right one."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.tables import cohort
from diarisk.config.compose import compose
from diarisk.config.settings import DataSettings, ValidationSettings
from diarisk.data.cohort.cohort import build_cohort
from diarisk.evaluation.bootstrap import estimate, point_values
from diarisk.evaluation.validation import plan, validate
from diarisk.models.balance import Smote
from diarisk.models.crossfit import fitted
from diarisk.models.select import ChiSquare
from diarisk.workflows.building import build_model


def scored(found, *overrides):
    return validate(build_model(compose(overrides)), found, plan(found, ValidationSettings(), 0))["model"]


def figure(found, *overrides, metric="auroc"):
    return point_values(scored(found, *overrides))[metric]


def with_rows(found, sample):
    """The cohort with other rows, each taken for a patient."""
    return replace(found, sample=replace(sample, groups=np.arange(len(sample))))


def noise(seed, columns):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(2, size=(200, columns))).assign(y=rng.permutation(200) % 2)
    return build_cohort(table, DataSettings(target="y"))


def selection(seed):
    found = noise(seed, 500)
    beforehand = with_rows(found, fitted(ChiSquare(10), found.sample).prepare(found.sample))
    return figure(beforehand, "model=logistic"), figure(
        found, "model=logistic", "select=chi_square", "select.keep=10"
    )


def best_trial(seed):
    found = noise(seed, 20)
    trials = [
        scored(found, "model=knn", f"learner.knn.n_neighbors={k}")
        for k in (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)
    ]
    trials.sort(key=lambda trial: point_values(trial)["log_loss"])
    return point_values(trials[0])["auroc"], estimate(trials, 200)["auroc"].value


def pitfalls(options):
    """Pitfalls"""
    pima, survey, forest = cohort("pima"), cohort("nhanes_2017"), "model=random_forest"
    frankfurt = cohort("frankfurt", "data.repeats=together").sample
    risks = expit(fitted(build_model(compose([forest])), pima.sample).log_odds(frankfurt.values))
    visits = pima.sample.rows(np.repeat(np.arange(len(pima.sample)), 3))
    visits = replace(
        visits, values=visits.values * np.random.default_rng(0).normal(1, 0.02, visits.values.shape)
    )
    rows = {
        "HbA1c and glucose as predictors of NHANES diabetes: AUROC": (
            figure(cohort("nhanes", "data.defines_outcome=[diabetes_diagnosed]")),
            figure(cohort("nhanes")),
        ),
        "Copies on both sides of a split, Early Stage: accuracy at 0.5": [
            figure(cohort("early_stage", f"data.repeats={how}"), "threshold=fixed", metric="accuracy")
            for how in ("leaky", "once")
        ],
        "Frankfurt as an external test of a Pima forest: AUROC": (
            roc_auc_score(frankfurt.y, risks),
            figure(pima, forest),
        ),
        "Visits split by row (three simulated for each Pima patient), forest: AUROC": (
            figure(with_rows(pima, visits), forest),
            figure(replace(pima, sample=visits), forest),
        ),
        "SMOTE before the split, NHANES 2017, forest: AUROC": (
            figure(with_rows(survey, fitted(Smote(), survey.sample).prepare(survey.sample)), forest),
            figure(survey, forest, "balance=smote"),
        ),
        "Selecting 10 of 500 noise columns before the split: AUROC, mean of 10 seeds": np.mean(
            [selection(seed) for seed in range(10)], axis=0
        ),
        "Quoting the best of 10 k-NN trials on noise: AUROC, mean of 20 seeds": np.mean(
            [best_trial(seed) for seed in range(20)], axis=0
        ),
        "Flagging at 0.5 to screen, NHANES 2017: sensitivity": [
            figure(survey, f"threshold={rule}", metric="sensitivity") for rule in ("fixed", "sensitivity")
        ],
    }
    return {"The mistake": pd.DataFrame(rows, index=["With it", "Without it"]).T.map("{:.2f}".format)}
