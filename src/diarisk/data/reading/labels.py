"""Value labels, which may name every code of a category or only a few values of a measurement."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from diarisk.data.cells import UNANSWERED, Labelled, key
from diarisk.data.sample import Array


def with_labels(cells: pd.Series, labels: Mapping[float | str, str]) -> pd.Series:
    """The cells, with each labelled number as a `Labelled` and each labelled text as its label."""
    if not (labelled := cells.isin(list(labels))).any():
        return cells
    plain = np.unique(pd.to_numeric(cells[~labelled], errors="coerce").dropna())
    measured = len(plain) > cells[labelled].nunique()
    meanings = {
        code: label
        if isinstance(code, str)
        else Labelled(label, code, key(label) in UNANSWERED or (measured and _is_apart(code, label, plain)))
        for code, label in labels.items()
    }
    return cells.astype(object).mask(labelled, cells.map(meanings))


def _is_apart(code: float, label: str, plain: Array) -> bool:
    """Whether a code lies outside a measurement, as −9 and 999 do and "70 or older" and "None" do not."""
    if code == 0 or f"{code:g}" in re.findall(r"-?\d+(?:\.\d+)?", label.replace(",", ".")):
        return False
    return bool(code < 0 <= plain[0] or max(plain[0] - code, code - plain[-1]) > max(1, np.ptp(plain) / 4))
