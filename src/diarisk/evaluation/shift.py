"""How far each predictor has moved from what training saw."""

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.sample import Array

LARGE_SHIFT = 0.5


def shifts(columns: tuple[Column, ...], values: Array) -> pd.DataFrame:
    """The change of mean in training deviations; for a category, the largest Cohen's h of any level."""
    rows = []
    for column, read in zip(columns, values.T, strict=True):
        present = read[~np.isnan(read)]
        what, before, after, shift = "mean", column.mean, np.nan, np.nan
        if len(present) and column.levels:
            shares = np.bincount(present.astype(int), minlength=len(column.levels)) / len(present)
            moves = 2 * (np.arcsin(np.sqrt(shares)) - np.arcsin(np.sqrt(column.shares)))
            at = len(moves) - 1 - int(np.argmax(np.abs(moves[::-1]).round(9)))
            what, before, after, shift = (
                f"share {column.levels[at]}",
                column.shares[at],
                shares[at],
                moves[at],
            )
        elif len(present):
            after = present.mean()
            shift = (after - before) / column.sd if column.sd else np.nan
        rows.append(
            (column.name, what, before, after, shift, column.missing_share, 1 - len(present) / len(read))
        )
    names = ["predictor", "figure", "training", "here", "shift", "missing_in_training", "missing_here"]
    return pd.DataFrame(rows, columns=names)
