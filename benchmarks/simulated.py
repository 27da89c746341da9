"""Seeded cohorts with a known truth: clean ones of many kinds, and the same with one fault planted."""

import numpy as np
import pandas as pd
from scipy.special import expit


def people(rows, rng):
    """Correlated measurements, and log-odds with which no model can exceed an AUROC of about 0.74."""
    z = 0.9 * rng.normal(size=(rows, 5)) + 0.45 * rng.normal(size=(rows, 1))
    table = pd.DataFrame(
        {
            "age": (52 + 12 * z[:, 0]).clip(18, 95).round(),
            "sex": rng.choice(["F", "M"], rows),
            "bmi": (28 * np.exp(0.17 * z[:, 1])).round(1),
            "glucose": (100 * np.exp(0.16 * z[:, 2])).round(),
            "sbp": (130 + 17 * z[:, 3]).round(),
            "chol": (200 + 30 * z[:, 4]).round(),
        }
    )
    return table, z @ [0.35, 0.4, 0.6, 0.1, 0]


def with_outcome(table, log_odds, rng, intercept=None):
    intercept = rng.uniform(-1.6, -0.5) if intercept is None else intercept
    return table.assign(dm=(rng.random(len(table)) < expit(log_odds + intercept)).astype(int))


def continuous(rows, rng):
    return with_outcome(*people(rows, rng), rng)


def coarse(rows, rng):
    """Yes/no answers and bands, with rounded measurements."""
    table, log_odds = people(rows, rng)
    answers = log_odds[:, None] * rng.uniform(0, 1.2, 12) + rng.logistic(size=(rows, 12)) > rng.uniform(
        0, 2.5, 12
    )
    table = table.assign(age=table.age // 5 * 5, bmi=table.bmi.round(), sbp=table.sbp.round(-1))
    kept = table.iloc[:, : rng.integers(2, 6)]
    return with_outcome(
        kept.join(pd.DataFrame(answers[:, : rng.integers(13)]).add_prefix("q")), log_odds, rng
    )


def skewed(rows, rng):
    """Long tails, a derived column, zeros that are real, and values missing at random."""
    table, log_odds = people(rows, rng)
    height = rng.normal(1.68, 0.09, rows).round(2)
    table = table.assign(
        height=height,
        weight=(table.bmi * height**2).round(),
        insulin=rng.lognormal(2.3 + 0.3 * log_odds, 0.7).round(1),
        triglycerides=rng.lognormal(4.8 + 0.2 * log_odds, 0.55).round(),
        crp=rng.lognormal(0.5, 1.1, rows).round(2),
        income=rng.lognormal(10.5, 0.6, rows).round(),
        alcohol=rng.exponential(80, rows).round() * (rng.random(rows) < 0.6),
    )
    return with_outcome(
        table.mask(rng.random(table.shape) < rng.uniform(0, 0.3, table.shape[1])), log_odds, rng
    )


def strong_measurement(rows, rng):
    """One honest measurement with an AUROC of 0.80 to 0.88."""
    table, log_odds = people(rows, rng)
    z = rng.normal(size=rows)
    return with_outcome(
        table.assign(marker=(5.5 + 0.5 * z).round(1)), log_odds + rng.uniform(1.5, 2.2) * z, rng, -2
    )


def rare_strong_factors(rows, rng):
    """Three factors, each in 0.5% to 5% of people, with odds ratios of 4 to 20."""
    table, log_odds = people(rows, rng)
    factors = rng.random((rows, 3)) < rng.uniform(0.005, 0.05, 3)
    strengths = rng.uniform(np.log(4), np.log(20), 3)
    return with_outcome(
        table.join(pd.DataFrame(factors).add_prefix("factor")), log_odds + factors @ strengths, rng
    )


def baseline_durations(rows, rng):
    """Durations that are known at baseline, some of them protective and evenly spread."""
    table, log_odds = people(rows, rng)
    smoking, exercise = (
        rng.uniform(0, 40, rows).round() * (rng.random(rows) < 0.5),
        rng.uniform(0, 300, rows).round(),
    )
    sleep, residence = rng.normal(7, 1.1, rows).round(1), rng.uniform(0.1, 30, rows).round(1)
    table = table.assign(
        years_smoking=smoking, exercise_minutes=exercise, sleep_duration=sleep, years_in_city=residence
    )
    return with_outcome(
        table, log_odds + smoking / 50 - exercise / 200 - (sleep - 7) / 5 - residence / 40 + 1, rng
    )


def matched_pairs(rows, rng):
    """Each case with a control of the same sex and about the same age."""
    pool = with_outcome(*people(6 * rows, rng), rng, -2).sort_values(["sex", "age"], ignore_index=True)
    cases = rng.permutation(np.flatnonzero(pool.dm.diff(-1) == 1))[: rows // 2]
    return pool.loc[np.column_stack([cases, cases + 1]).ravel()].reset_index(drop=True)


CLEAN = (
    continuous,
    coarse,
    skewed,
    strong_measurement,
    rare_strong_factors,
    baseline_durations,
    matched_pairs,
)


def visits(rows, rng, change=0.05, each=2):
    """Each patient several times, shuffled. Measurements move by `change` standard deviations."""
    patients = continuous(rows // each, rng)
    table = patients.loc[rng.permutation(np.repeat(patients.index, each))]
    for name, digits in (("bmi", 1), ("glucose", 0), ("sbp", 0), ("chol", 0)):
        table[name] = (table[name] + rng.normal(0, change * patients[name].std(), len(table))).round(digits)
    return table.rename_axis("patient").reset_index()


def near_copies(rows, rng):
    return visits(rows, rng).drop(columns="patient")


def looser_near_copies(rows, rng):
    return visits(rows, rng, change=0.3).drop(columns="patient")


def odd_id(rows, rng):
    """Visits that differ a good deal, under an id that is named like nothing."""
    table = visits(rows, rng, change=0.5, each=3)
    return table.assign(x=rng.choice(9_000_000, rows, replace=False)[table.patient]).drop(columns="patient")


def copies_behind_a_number(rows, rng):
    table = continuous(rows * 3 // 4, rng)
    table = pd.concat([table, table.head(rows // 4)], ignore_index=True)
    return table.assign(x=rng.choice(200 * rows, len(table), replace=False))


def follow_up(rows, rng):
    """Days to diagnosis or to the end of a staggered follow-up, under a name that says nothing."""
    table, log_odds = people(rows, rng)
    onset, end = rng.exponential(8000 * np.exp(-log_odds)), rng.uniform(rng.choice([30, 700]), 4400, rows)
    return table.assign(x=np.minimum(onset, end).round(), dm=(onset < end).astype(int))


def drug(rows, rng):
    table = continuous(rows, rng)
    return table.assign(x=table.dm * (rng.random(rows) < 0.3))


def dose(rows, rng):
    table = drug(rows, rng)
    return table.assign(x=table.x * rng.choice([500, 850, 1000, 2000], rows))


def gaps(rows, rng):
    table = continuous(rows, rng)
    return table.assign(sbp=table.sbp.mask(rng.random(rows) < np.where(table.dm, 0.18, 0.62)))


def site(rows, rng):
    table, log_odds = people(rows, rng)
    sites = rng.choice(["north", "east", "west"], rows, p=[0.25, 0.375, 0.375])
    return with_outcome(table.assign(x=sites), log_odds + 3.3 * (sites == "north"), rng, -2.3)


def slips(rows, rng):
    table = continuous(rows, rng)
    table.loc[rng.choice(rows, 2, replace=False), "bmi"] *= [10, 0.1]
    return table


def two_units(rows, rng):
    table = continuous(rows, rng)
    return table.assign(x=(table.glucose / 18.016).round(1))


# Each fault, with the finding that it should raise.
FAULTS = {
    near_copies: "near-copies",
    looser_near_copies: "near-copies",
    odd_id: "undeclared-patient-id",
    copies_behind_a_number: "repeated-rows",
    follow_up: "known-only-afterwards",
    drug: "gives-outcome-away",
    dose: "gives-outcome-away",
    gaps: "missingness-gives-outcome-away",
    site: "site-holds-the-cases",
    slips: "typing-slip",
    two_units: "same-measurement",
}
