"""Follow-ups beside survival models and a known truth, and surveys with and without weighted learners."""

import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import survival_peers, tables
from benchmarks.accuracy import peer
from benchmarks.simulated_weights import FOLLOW_UP, SURVEY, followed, surveyed
from diarisk import RiskEnsemble
from diarisk.config.settings import DataSettings, ValidationSettings
from diarisk.data.cohort.cohort import build_cohort
from diarisk.data.sample import Ending
from diarisk.evaluation.bootstrap import estimate, point_values
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.validation import plan, validate
from diarisk.models.censoring import cross_fitted_weights, kaplan_meier_weights
from diarisk.models.crossfit import fitted

PEERS = ("cox", "forest", "survival_boost")
HORIZONS = {"flchain": 10, "gbsg2": 3, "whas500": 3}


def follow_ups(python):
    """Each cohort, with every row's whole time and its event, which the peers learn from."""
    nagala = tables.cohort("nagala")
    yield "NAGALA", nagala, nagala.table[nagala.settings.time].astype(float), nagala.ever
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([python, survival_peers.__file__, folder], check=True)
        for name, horizon in HORIZONS.items():
            table = pd.read_csv(Path(folder, f"{name}.csv"))
            deaths = ["event=2"] * int(table.event.max() == 2)
            settings = DataSettings(
                target="event", time="days", time_unit="days", horizon=horizon, competing=deaths
            )
            cohort = build_cohort(table, settings)
            yield name, cohort, cohort.table.days, cohort.table.event


def ours(sample, folds):
    risks, seconds = np.empty(len(sample)), []
    for fold in range(5):
        start = time.process_time()
        model = fitted(RiskEnsemble(), sample.rows(folds != fold))
        seconds.append(time.process_time() - start)
        risks[folds == fold] = expit(model.log_odds(sample.values[folds == fold]))
    return {"risks": risks, "cpu": np.median(seconds)}


def survival(options):
    """Follow-ups, beside scikit-survival and hazardous"""
    losses, times = {}, {}
    for name, cohort, days, events in follow_ups(options.peers):
        sample, horizon = cohort.sample, cohort.settings.horizon
        table = tables.with_folds(tables.predictors(cohort), events).rename(columns={"y": "event"})
        table["time"] = days.to_numpy() / 365.25 / horizon
        results = {"diarisk": ours(sample, table.fold.to_numpy())}
        results |= {one: peer(options.peers, one, table, script=survival_peers) for one in PEERS}
        weights = kaplan_meier_weights(sample.follow_up, sample.weight)
        own, *others = (
            Predictions.of_sample(sample, weights, np.clip(result["risks"], 1e-4, 1 - 1e-4), 0.5)
            for result in results.values()
        )
        title = f"{name}, {horizon:g} years ({cohort.events:,} of {len(sample):,})"
        losses[title] = {"diarisk": f"{point_values(own)['log_loss']:.4f}"}
        for one, theirs in zip(PEERS, others, strict=True):
            gap = compare([theirs], [own], 0.5).difference["log_loss"]
            losses[title][one] = f"{point_values(theirs)['log_loss']:.4f}, {gap:+.4f}"
        times[title] = {one: f"{result['cpu']:.2f}" for one, result in results.items()}
        times[title]["forest / diarisk"] = f"{results['forest']['cpu'] / results['diarisk']['cpu']:.1f}×"
        print(title, losses[title], times[title], flush=True)
    return {
        "Log loss, and the peer's minus ours": pd.DataFrame(losses).T,
        "CPU seconds for one fit": pd.DataFrame(times).T,
    }


def ways_to_fit(sample):
    follow_up, plain = sample.follow_up, replace(sample, follow_up=None)
    dead_left = np.where(follow_up.ending == Ending.COMPETING, Ending.LEFT, follow_up.ending)
    unmodelled = replace(plain, weight=kaplan_meier_weights(follow_up, sample.weight).outcome)
    return {
        "diarisk": sample,
        "Kaplan-Meier weights": unmodelled.rows(sample.known),
        "without those who left": plain.rows(sample.known),
        "the dead as having left": replace(sample, follow_up=replace(follow_up, ending=dead_left)),
    }


def censoring(options):
    """Mean predicted over true risk, where the sick leave sooner and the old die first"""
    ratios, judged = [], []
    for seed in range(10):
        table, truth = followed(20_000, np.random.default_rng(seed))
        sample = build_cohort(table, DataSettings(target="dm", **FOLLOW_UP)).sample
        groups = {
            "everyone": truth > 0,
            "65 and over": table.age >= 65,
            "highest fifth": truth > np.quantile(truth, 0.8),
        }
        for way, rows in ways_to_fit(sample).items():
            risk = expit(fitted(RiskEnsemble(), rows).log_odds(sample.values))
            ratios.append(
                {"way": way}
                | {name: risk[in_it].sum() / truth[in_it].sum() for name, in_it in groups.items()}
            )
        ways = {
            "diarisk": cross_fitted_weights(sample),
            "Kaplan-Meier weights": kaplan_meier_weights(sample.follow_up, sample.weight),
        }
        for way, weights in ways.items():
            scored = Predictions.of_sample(sample, weights, truth, 0.2)
            figures = {
                name: point_values(scored.where(in_it))["observed_over_expected"]
                for name, in_it in groups.items()
            }
            judged.append({"way": way} | figures)
    return {
        "Fitting: predicted / true": over_seeds(ratios),
        "Judging the true risks: observed / expected": over_seeds(judged),
    }


def over_seeds(rows):
    return (
        pd.DataFrame(rows)
        .groupby("way", sort=False)
        .agg(lambda each: f"{each.mean():.3f} ({each.min():.2f} to {each.max():.2f})")
    )


def surveys(options):
    """Whether learners should be weighted, and how often the intervals hold the truth"""
    losses, ratios = {}, {}
    design = ["data.weight=fasting_weight_2yr", "data.cluster=psu", "data.strata=stratum"]
    cohorts = {name: tables.cohort(name, *design) for name in ("nhanes_us", "nhanes_labs", "nhanes_mexican")}
    cohorts["simulated"] = build_cohort(
        surveyed(30, 100, np.random.default_rng(0))[0], DataSettings(target="dm", **SURVEY)
    )
    for name, cohort in cohorts.items():
        protocol = plan(cohort, ValidationSettings(), 0)
        even = replace(cohort, sample=replace(cohort.sample, weight=np.ones(len(cohort.sample))))
        ways = {
            "weighted": (RiskEnsemble(), cohort),
            "unweighted": (RiskEnsemble(), even),
            "unweighted, then shifted": (RiskEnsemble(prevalence=cohort.sample.prevalence), even),
        }
        scored = {way: validate(model, rows, protocol)["model"] for way, (model, rows) in ways.items()}
        ratios[name] = {
            way: f"{point_values(one)['observed_over_expected']:.2f}" for way, one in scored.items()
        }
        weighted = scored.pop("weighted")
        losses[name] = {"weighted": f"{point_values(weighted)['log_loss']:.4f}"} | {
            way: f"{compare([one], [weighted], 0.5).difference['log_loss']:+.4f}"
            for way, one in scored.items()
        }
    return {
        "Log loss, and the others' minus that": pd.DataFrame(losses).T,
        "Observed / expected": pd.DataFrame(ratios).T,
        "95% intervals that hold the truth": coverage(),
    }


def coverage(repeats=400):
    def scored(strata, seed, by_design=True):
        table, _ = surveyed(strata, 60, np.random.default_rng(seed))
        weight, risk = table.wt.to_numpy(float), expit((table.glucose.to_numpy() - 100) / 25 - 1.6)
        plain = Predictions.of(table.dm.to_numpy(), risk, 0.2, weight=weight)
        stratum = table.stratum.to_numpy()
        design = {
            "cluster": 2 * stratum + table.psu.to_numpy(),
            "stratum": stratum,
            "stratum_size": 2 + 0 * stratum,
        }
        return replace(plain, **design) if by_design else plain

    truth, names, rows = (
        point_values(scored(20_000, repeats)),
        ("auroc", "sensitivity", "observed_over_expected"),
        {},
    )
    for title, strata, by_design in (
        ("15 strata of 2", 15, True),
        ("60 strata of 2", 60, True),
        ("15 strata, clusters ignored", 15, False),
    ):
        intervals = [estimate([scored(strata, seed, by_design)], 500) for seed in range(repeats)]
        rows[title] = {
            name: f"{np.mean([one[name].low <= truth[name] <= one[name].high for one in intervals]):.0%}"
            for name in names
        }
    return pd.DataFrame(rows).T
