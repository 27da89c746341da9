"""How each row stood at the horizon, and what in its times could make that wrong."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from diarisk.config.settings import PER_YEAR
from diarisk.data.findings import Finding
from diarisk.data.names import phrase
from diarisk.data.sample import Array, Ending, FollowUp
from diarisk.data.weighting import Weighting
from diarisk.errors import counted

_NEARLY = 0.998  # of the horizon: five years of 365 days fall short of five of 365.25
_NAMED_UNITS = {
    "years": r"\b(p?years?|p?yrs?|jahre|anos|annees|anni)\b",
    "months": r"\b(months?|mths?|mos?|permth|monate|meses|mois|mesi)\b",
    "weeks": r"\b(weeks?|wks?|wochen|semanas|semaines)\b",
    "days": r"\b(days?|tage|dias|jours|giorni)\b",
}
_UNUSUAL_YEARS, _IMPOSSIBLE_YEARS = 35, 100
_LONG_YEARS = 25


def at_horizon(years: Array, y: Array, competing: Array, horizon: float) -> FollowUp:
    """`y` is the outcome at the end of each row's own follow-up."""
    event = np.select([y == 1, competing], [Ending.CASE, Ending.COMPETING], Ending.LEFT)
    reached = np.where(event == Ending.LEFT, years >= horizon, years > horizon)
    just_short = (event == Ending.LEFT) & (years >= _NEARLY * horizon) & ~reached
    if just_short.sum() > 0.1 * reached.sum():  # the study closed at the horizon, by its own calendar
        reached |= just_short
    return FollowUp(np.where(reached, horizon, years), np.where(reached, Ending.FOLLOWED, event), horizon)


def far_beyond_the_rest(years: Array) -> Array:
    """Decades of follow-up, and twice anyone else's: a slip, or a code such as 999 months or 9999-12-31."""
    times = np.unique(known := years[years > 0])
    for shorter, longer in pairwise(
        times[times >= np.quantile(known, 0.7, method="lower")] if len(known) else ()
    ):
        if longer > max(2 * shorter, _LONG_YEARS):
            return np.asarray(years >= longer)
    return np.zeros(len(years), dtype=bool)


def times_left_out(years: Array, y: Array, weighting: Weighting) -> Iterator[Finding]:
    """Rows without a time above zero are left out. That stops a study where it would bias the risks."""
    name, absurd = " to ".join(weighting.time), far_beyond_the_rest(years)
    missing = np.isnan(years) | absurd
    if missing.any():
        others, cases = np.bincount(y[missing], minlength=2) / np.maximum(np.bincount(y, minlength=2), 1)
        fault = f"missing, or {years[absurd].min():,.0f} years or more," if absurd.any() else "missing"
        message = (
            f"The time ({name}) is {fault} in {counted(missing.sum(), 'row')}: {cases:.0%} of those with "
            f"diabetes and {others:.0%} of the others."
        )
        remedy = "Give every row its time: to the diagnosis, or else to death or the last contact."
        biased = abs(cases - others) > 0.1 and np.sum(missing & (y == int(cases > others))) >= 5
        yield Finding("unusable-times" if biased else "times-left-out", weighting.time, message, remedy)
    if (negative := years < 0).any():
        message = (
            f"The time ({name}) is negative in {counted(negative.sum(), 'row')}, {y[negative].sum():,} with "
            "diabetes."
        )
        remedy = "Correct them, unless they are of people who had diabetes before the start."
        # A diagnosis may come before the start, but the last contact cannot.
        misread = np.sum(negative & (y == 0)) > 0.05 * np.sum(y == 0)
        yield Finding("unusable-times" if misread else "times-left-out", weighting.time, message, remedy)
    if (zero := years == 0).any():
        message = (
            f"The time ({name}) is zero in {counted(zero.sum(), 'row')}, {y[zero].sum():,} with diabetes."
        )
        if y[zero].any() and not np.nansum(years % 1):
            remedy = (
                "In whole years, that may mean the first year. Give those rows a time above zero or, if "
                "they had diabetes at the start, leave them out with data.where."
            )
            yield Finding("unusable-times", weighting.time, message, remedy)
        else:
            remedy = "They are left out, as they had diabetes at the start or were never followed."
            yield Finding("times-left-out", weighting.time, message, remedy)


def doubtful_unit(years: Array, weighting: Weighting) -> Iterator[Finding]:
    """For a time that is given in numbers. A stated unit stops a study only if it cannot be right."""
    name, unit, longest = weighting.time[-1], weighting.unit, np.quantile(years, 0.99, method="higher")
    named, likely = _named_units(name), likely_unit(name, longest * PER_YEAR[unit])
    if (named and unit not in named) or longest > (_IMPOSSIBLE_YEARS if named else _UNUSUAL_YEARS):
        code = (
            "doubtful-time-unit"
            if weighting.time_unit and longest <= _IMPOSSIBLE_YEARS
            else "wrong-time-unit"
        )
        message = f"Read as {unit}, {name} runs to {longest:,.1f} years."
        message += f" It looks like {likely}." * (likely != unit)
        yield Finding(
            code, (name,), message, f"State its unit, as in data.time_unit={likely}, and check its values."
        )


def likely_unit(name: str, longest: float) -> str:
    """By a column's name or else by its largest values. It is for advice: no time is read by it."""
    by_size = "years" if longest <= _UNUSUAL_YEARS else "months" if longest <= 12 * _UNUSUAL_YEARS else "days"
    return [*_named_units(name), by_size][0]


def _named_units(name: str) -> list[str]:
    return [unit for unit, pattern in _NAMED_UNITS.items() if re.search(pattern, phrase(name))]
