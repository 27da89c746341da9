"""What ended each row's follow-up: diabetes, the competing event, or neither."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.weighted_by import competing_columns
from diarisk.data.conditions import Codes, meets
from diarisk.data.findings import Finding
from diarisk.data.outcome import Outcome, listed
from diarisk.data.sample import Array
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError, counted


def competing_rows(table: pd.DataFrame, weighting: Weighting, codes: Codes) -> Array:
    if not weighting.competing:
        return np.zeros(len(table), dtype=bool)
    try:
        met = [meets(table, condition, "data.competing", codes) == 1 for condition in weighting.competing]
    except DiariskError as error:
        raise DiariskError(f"{error} If nobody died, give data.competing=[] (or --competing '').") from None
    if not (rows := np.all(met, axis=0)).any():
        raise DiariskError(
            f"data.competing: no row meets {' and '.join(weighting.competing)}. For either of two values, "
            "write one condition, like status=2|3."
        )
    return np.asarray(rows)


def read_outcome(
    table: pd.DataFrame,
    settings: DataSettings,
    weighting: Weighting,
    target: str,
    codes: Codes,
    eligible: Array,
    competing: Array,
    outcome: Outcome | None,
) -> tuple[Outcome, Array]:
    """The outcome's coding, and each row's outcome whenever it came. Who died with none recorded has 0."""
    cells = table[target]
    # Where one column says how follow-up ended, its value for the competing event needs no other telling.
    told = competing & (target in competing_columns(weighting, table.columns))
    try:
        outcome = outcome or Outcome.of(
            cells[eligible & ~(told & (settings.negative is None))],
            settings.positive,
            "future" if weighting.time else settings.outcome,
            codes.get(target, ()),
            None
            if settings.negative is None
            else [*listed(settings.negative), *cells[eligible & told].unique()],
        )
    except DiariskError as error:
        if weighting.time and not told.any() and cells.nunique() > 2:
            raise DiariskError(
                f"{error} Give a value for death in data.competing=[{target}=VALUE]."
            ) from None
        raise
    ever = outcome.read(cells, eligible & ~told)
    return outcome, np.where(competing & np.isnan(ever), 0, ever)


def followed_without_outcome(target: str, years: Array, ever: Array) -> Iterator[Finding]:
    """Leaving out those who were followed and then lost raises the risks of the rest."""
    if lost := int(np.sum(np.isnan(ever) & (years > 0))):
        message = (
            f"{target} is missing in {counted(lost, 'row')} with a time. Leaving them out biases the risks."
        )
        remedy = (
            "If they had no diabetes when last seen, say so, and they count as having left. If not, leave "
            "them out with data.sample."
        )
        many = lost > 0.05 * np.sum(years > 0)
        yield Finding("unknown-outcomes" if many else "outcomes-left-out", (target,), message, remedy)
