"""How long each row was followed, from a duration or from two dates in any usual spelling."""

import numpy as np
import pandas as pd

from diarisk.config.settings import PER_YEAR
from diarisk.data.cells import each, has_code, numbers, tidy
from diarisk.data.conditions import Codes
from diarisk.data.sample import Array
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError, listing

_PLAIN = (
    "%Y %m",
    "%Y%m",
    "%Y %m %d",
    "%Y%m%d",
    "%d %b %Y",
    "%d %b %y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d%b%Y",
    "%d%b%y",
)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_YEAR = pd.Timedelta(days=PER_YEAR["days"])


def years_followed(table: pd.DataFrame, weighting: Weighting, codes: Codes, needed: Array) -> Array:
    """NaN where a time is missing. The `needed` rows must be readable."""
    columns = [table[name].mask(has_code(table[name], codes.get(name, ()))) for name in weighting.time]
    if columns[0].dtype.kind == "m":
        return np.asarray(columns[0].to_numpy() / _YEAR.to_timedelta64())
    if holds_dates(table, weighting):
        times, what = years_since_2000(columns, needed), "dates such as 2024-01-31"
    else:
        times = np.array([numbers(cells) for cells in columns]) / PER_YEAR[weighting.unit]
        what = "plain numbers. For dates, name both: data.time=[START,END]"
    for cells, unreadable in zip(columns, np.isinf(times) & needed, strict=True):
        if unreadable.any():
            examples = listing((repr(tidy(cell)[:20]) for cell in cells[unreadable].unique()), 3)
            raise DiariskError(
                f"{cells.name} holds {examples} (row {listing(cells.index[unreadable], 8)}), but data.time "
                f"needs {what}."
            )
    times[np.isinf(times)] = np.nan
    # Rounding keeps times that are equal in the file equal here, to each other and to the horizon.
    return np.asarray((times[0] if len(times) == 1 else times[1] - times[0]).round(9))


def holds_dates(table: pd.DataFrame, weighting: Weighting) -> bool:
    """A start and an end may also be numbers, such as ages. Those like 20240131 and 202401 are dates."""
    if len(weighting.time) < 2:
        return False
    values = numbers(table[weighting.time[0]])
    return bool(np.mean(values > 19e4) > np.mean(values <= 19e4))


def years_since_2000(columns: list[pd.Series], needed: Array) -> Array:
    """Of dates, with infinity for what is no date. Whether the day or the month comes first holds for all."""
    cells = pd.concat([one.astype(object) for one in columns])
    codes, texts = pd.factorize(pd.Series(each(cells, tidy, "")))
    spaced = texts.str.replace(r"[ T]\d{1,2}:\d\d.*", "", regex=True).str.replace(
        r"[-/., ]+", " ", regex=True
    )
    gaps, judged = np.isnan(numbers(cells)), np.tile(needed, len(columns))
    readings = [
        np.where(gaps, np.nan, _read(spaced.str.strip(), _PLAIN + order)[codes])
        for order in (_DAY_FIRST, _MONTH_FIRST)
    ]
    best, other = sorted(readings, key=lambda years: np.isinf(years[judged]).sum())
    if not np.isinf(other[judged]).any() and not np.array_equal(best[judged], other[judged], equal_nan=True):
        names = " and ".join(str(one.name) for one in columns)
        raise DiariskError(
            f"The dates in {names} could have the day or the month first. Write them as 2024-01-31."
        )
    return best.reshape(len(columns), -1)


def _read(texts: pd.Index, formats: tuple[str, ...]) -> Array:
    years = np.full(len(texts), np.inf)
    for spelling in formats:
        dates = pd.to_datetime(texts[unread := np.isinf(years)], format=spelling, errors="coerce")
        years[unread] = np.where(dates.year > 1800, (dates - pd.Timestamp("2000-01-01")) / _YEAR, np.inf)
    return years
