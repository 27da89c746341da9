"""How often the audit finds a planted fault, and how often it cries wolf."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.simulated import CLEAN, FAULTS
from diarisk.config.settings import DataSettings
from diarisk.data.audit.audit import audit
from diarisk.data.cohort.cohort import build_cohort

COHORTS = {100: 100, 300: 100, 1000: 100, 10_000: 20, 100_000: 5}  # by rows
# True of these cohorts, and so no false alarm.
TRUE = {
    "few-events",
    "too-few-to-validate",
    "strong-predictor",
    "chance-repeats",
    "constant-column",
    "rare-levels",
}


def findings(make, rows, seed):
    table = make(rows, np.random.default_rng([seed, rows]))
    return audit(build_cohort(table, DataSettings(target="dm")))


def simulated(make, rows):
    return Parallel(-1)(delayed(findings)(make, rows, seed) for seed in range(COHORTS[rows]))


def share(hits):
    return f"{sum(hits)} of {len(hits)}"


def alarms(options):
    """Clean cohorts that the audit stops, or of which it says something untrue."""
    stopped, warned = {}, {}
    for make in CLEAN:
        for rows in COHORTS:
            false = [[one for one in found if one.code not in TRUE] for found in simulated(make, rows)]
            place = make.__name__.replace("_", " "), f"{rows:,} rows"
            stopped[place] = [any(one.severity == "stop" for one in found) for found in false]
            warned[place] = list(map(bool, false))
    return {"Clean cohorts stopped": tabled(stopped), "Clean cohorts with any false finding": tabled(warned)}


def tabled(hits):
    table = pd.Series(hits).unstack(sort=False)
    table.loc["all"] = table.sum()
    return table.map(share)


def detection(options):
    """Cohorts with one planted fault in which the audit raises the right finding."""
    found = {
        make.__name__.replace("_", " "): {
            f"{rows:,} rows": share([code in {one.code for one in some} for some in simulated(make, rows)])
            for rows in COHORTS
        }
        for make, code in FAULTS.items()
    }
    return {"Planted faults found": pd.DataFrame(found).T}
