"""A table's rows in periods: by the calendar, or by a column's own levels."""

import numpy as np
import pandas as pd

from diarisk.config.settings import PER_YEAR
from diarisk.data.cohort.times import years_since_2000
from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.errors import DiariskError

_USUAL_ROWS = 200
_MOST_PERIODS = 120


def periods(cells: pd.Series) -> dict[str, Array]:
    """The rows of each, in order. Dates give months or, if those are small, quarters or years."""
    years = years_since_2000([cells], np.ones(len(cells), dtype=bool))[0]
    years[years > 200] = np.inf  # a spreadsheet's serial number, or 9999-12-31
    if np.isfinite(years).sum() > 20 * np.isinf(years).sum():
        days = np.where(np.isfinite(years), np.round(years * PER_YEAR["days"]), np.nan)
        dates = pd.Timestamp("2000-01-01") + pd.to_timedelta(days, unit="D")
        for length in "MQY":
            codes, names = pd.factorize(dates.to_period(length), sort=True)
            if np.median(np.bincount(codes[codes >= 0])) >= _USUAL_ROWS and len(names) <= _MOST_PERIODS:
                break
        labels = list(map(str, names))
    elif cells.nunique() > _MOST_PERIODS:
        raise DiariskError(
            f"{cells.name} holds neither dates, such as 2024-01-31, nor up to {_MOST_PERIODS} periods."
        )
    else:
        column = Column(str(cells.name)).with_levels(cells)
        labels, codes = list(column.levels), np.nan_to_num(column.read(cells), nan=-1, posinf=-1).astype(int)
    named = {label: np.flatnonzero(codes == code) for code, label in enumerate(labels)}
    return named | ({"no date": np.flatnonzero(codes < 0)} if (codes < 0).any() else {})
