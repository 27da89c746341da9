"""Columns that record the follow-up: among the predictors, or beside them and not declared."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from diarisk.data.cells import answer, each, numbers
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.cohort.follow_up import (
    CLEAR,
    POSSIBLE,
    evidence_of_follow_up,
    names_follow_up,
    names_own_death,
)
from diarisk.data.cohort.horizon import likely_unit
from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.names import list_setting, phrase, setting
from diarisk.data.sample import Array, Ending, FollowUp
from diarisk.data.schema import Schema


def known_afterwards(
    cohort: Cohort, column: Column, values: Array, chosen: Array, remedy: str
) -> Iterator[Finding]:
    """For a predictor. `chosen` has a row of each patient."""
    name, follow_up = column.name, cohort.sample.follow_up
    evidence = evidence_of_follow_up(column, values[chosen], cohort.ever[chosen])
    if evidence > CLEAR or (follow_up and _follows_the_time(values, follow_up)):
        message = (
            f"{name} looks like the length of follow-up, or a record of it, which is only known "
            "afterwards. People were followed for different times, and a case's time ends at diagnosis."
        )
        if not follow_up and not column.levels:
            remedy = f"{_as_the_time(name, values)} Or: {remedy}"
        yield Finding("known-only-afterwards", (name,), message, remedy)
    elif names_own_death(name):
        message = f"{name} looks like a record of death or censoring, which is only known afterwards."
        if not cohort.schema.weighting.competing and _records_deaths(cohort.table[name]):
            remedy = f"With data.time, declare deaths as in {_as_competing(cohort.table[name])}. Or: {remedy}"
        yield Finding("known-only-afterwards", (name,), message, remedy)
    elif evidence > POSSIBLE:
        message = f"{name} behaves like a length of follow-up, which would only be known afterwards."
        advice = "If it is one, list it in data.drop." if follow_up else "If it is one, name it in data.time."
        yield Finding("possible-follow-up", (name,), message, advice)


def _follows_the_time(values: Array, follow_up: FollowUp) -> bool:
    """Whether a column orders the cases as their times do, as the same time in another unit would."""
    rows = (follow_up.ending == Ending.CASE) & ~np.isnan(values)
    pair = pd.DataFrame({"value": values[rows], "years": follow_up.years[rows]})
    return bool(pair.nunique().min() >= 10 and abs(pair.corr("spearman").to_numpy()[0, 1]) > 0.98)


def undeclared_follow_up(cohort: Cohort) -> Iterator[Finding]:
    """Leaving such a column out ends the leak, but gives the risks no horizon, and lets the dead fall ill."""
    unused = cohort.table.drop(columns=[*cohort.schema.names, cohort.schema.outcome.name])
    if not cohort.sample.follow_up:
        yield from _unequal_follow_up(unused, cohort.sample.y)
    elif not cohort.schema.weighting.competing:
        yield from islice(_undeclared_deaths(unused, cohort.schema), 1)


def _undeclared_deaths(unused: pd.DataFrame, schema: Schema) -> Iterator[Finding]:
    outcome = schema.outcome
    records = [
        (outcome.name, list_setting("data.competing", [f"{outcome.name}={label}"]))
        for label in outcome.negative
        if names_own_death(label) and not re.search("alive|censor", phrase(label))
    ]
    records += [
        (str(name), _as_competing(cells))
        for name, cells in unused.items()
        if name not in schema.weighting.time and _records_deaths(cells)
    ]
    for name, declaration in records:
        message = (
            f"{name} looks like a record of death. As it is not declared, the dead count as having left, "
            "which overstates the risks."
        )
        yield Finding("undeclared-deaths", (name,), message, f"Declare it, as in {declaration}.")


def _unequal_follow_up(unused: pd.DataFrame, y: Array) -> Iterator[Finding]:
    for name in filter(names_follow_up, unused.columns):
        times = numbers(unused[name])[y == 0]
        if len(times := times[np.isfinite(times)]) and times.min() >= 0:
            short, long = np.quantile(times, [0.1, 0.9])
            if 0 < 1.5 * short < long:
                message = (
                    f"People without diabetes were followed for different times ({name}: {short:g} to "
                    f"{long:g} for the middle 80%). The risks are of a diagnosis during this follow-up, not "
                    "within a fixed time."
                )
                yield Finding("unequal-follow-up", (name,), message, _as_the_time(name, times))
                return


def _as_the_time(name: str, times: Array) -> str:
    unit = likely_unit(name, np.nanmax(times))
    settings = f"{setting('data.time', name)} data.time_unit={unit} data.horizon=5"
    return f"For risks within some years, such as five, use {settings}."


def _records_deaths(cells: pd.Series) -> bool:
    return (
        names_own_death(str(cells.name)) and "censor" not in phrase(str(cells.name)) and cells.nunique() > 0
    )


def _as_competing(cells: pd.Series) -> str:
    yes_or_no = set(each(cells, answer, "")) <= {"0", "1", ""} and not {"alive", "status"} & set(
        phrase(str(cells.name)).split()
    )
    # A date or a cause of death is blank for the living.
    value = "1" if yes_or_no else "*" if cells.nunique() > 5 and np.isnan(numbers(cells)).any() else "VALUE"
    return list_setting("data.competing", [f"{cells.name}={value}"])
