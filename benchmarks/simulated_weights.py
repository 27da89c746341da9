"""Seeded follow-ups and surveys whose true risks are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.simulated import people

HORIZON = 5
FOLLOW_UP = {"time": "years", "horizon": HORIZON, "competing": ["died=1"]}
SURVEY = {"weight": "wt", "cluster": "psu", "strata": "stratum"}


def followed(rows, rng, selective=1.0):
    """A cohort and its true risks. The old die first, and the sick leave sooner, the more so if `selective`.

    People also enter over eight years of a study that closes after eleven.
    """
    table, log_odds = people(rows, rng)
    onset = 0.03 * np.exp(log_odds)
    death = 0.012 * np.exp(0.1 * (table.age.to_numpy() - 52))
    leaving = 0.07 * np.exp(selective * 0.8 * log_odds)
    times = np.array([*rng.exponential(1 / np.array([onset, death, leaving])), rng.uniform(3, 11, rows)])
    first = times.argmin(axis=0)
    cohort = table.assign(
        years=np.ceil(1e4 * times.min(axis=0)) / 1e4, dm=1 * (first == 0), died=1 * (first == 1)
    )
    return cohort, onset / (onset + death) * (1 - np.exp(-HORIZON * (onset + death)))


def surveyed(strata, each, rng):
    """Two clusters a stratum, which differ in risk. A `hidden` group at high risk is oversampled."""
    table, log_odds = people(rows := 2 * strata * each, rng)
    cluster, hidden = np.arange(rows) // each, rng.random(rows) < 0.5
    risk = expit(log_odds - 2 + hidden + rng.normal(0, 0.5, 2 * strata)[cluster])
    design = pd.DataFrame(
        {"wt": np.where(hidden, 250, 1000), "psu": 1 + cluster % 2, "stratum": cluster // 2}
    )
    return table.assign(dm=1 * (rng.random(rows) < risk)).join(design), risk
