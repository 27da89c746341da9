"""A survey's weights, strata and sampling units, which say how people were drawn, not who they are."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from diarisk.data.cells import numbers
from diarisk.data.cohort.kinds import Kind
from diarisk.data.names import phrase

_UNIT = re.compile(r"psu\b|\b(upm|upa|conglomerado|grappe|klumpen)\b|sampling unit|\bsecu\b")
_STRATUM = re.compile(r"strat(a|um|e)\b|\b(sdmvstra|ststr|varstr|strat|estrato|est dis|schicht)\b")
_WEIGHT = re.compile(
    r"weight|wgt|wght|\bwt|wt\b|gewicht|\b(peso|poids|pond\w*|fexp|factor exp\w*|expansion)\b|权重"
)
_DESIGN = re.compile(
    r"\b(sampl\w*|survey|design|svy|pweight|ponder\w*|expansion|muestral|amostral|sondage)\b|权重"
)
_BODY = re.compile(r"\b(body|birth|gain\w*|loss|lost|change|excess|kg|lbs?|g|grams?)\b|overweight")


def survey_design(table: pd.DataFrame, kinds: Mapping[str, Kind]) -> list[str]:
    """The columns that are named for a part of the design, and behave like it."""
    spoken = {name: phrase(name) for name in kinds}
    weights = [name for name, text in spoken.items() if _is_weight(text, table[name])]
    units = [name for name, text in spoken.items() if _UNIT.search(text)]
    # A few strata on their own are more likely social classes or grades of risk.
    strata = [
        name
        for name, text in spoken.items()
        if _STRATUM.search(text) and (units or weights or table[name].nunique() >= 10)
    ]
    clusters = [name for name, text in spoken.items() if text == "cluster" and (weights or strata)]
    return [name for name in kinds if name in (*weights, *units, *strata, *clusters)]


def _is_weight(name: str, cells: pd.Series) -> bool:
    """A person's weight varies by a quarter or so. A sampling weight varies more, and is large or about 1."""
    if not _WEIGHT.search(name) or _BODY.search(name):
        return False
    values = numbers(cells)
    values = values[np.isfinite(values)]
    if len(np.unique(values)) < 3 or values.min() < 0:
        return False
    low, middle, high = np.quantile(values[values > 0], [0.1, 0.5, 0.9])
    rescaled = abs(values.mean() - 1) < 0.2 and (values % 1).any()
    return bool(
        _DESIGN.search(name)
        or rescaled
        or middle > 6000
        or (middle > 130 and high > 2.5 * low)
        or high > 5 * low > 10
    )
