"""How far each predictor has moved from what training saw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array
from diarisk.errors import listing

_LARGE_SHIFT = 0.5


def shifts(columns: tuple[Column, ...], values: Array) -> pd.DataFrame:
    """The change of mean in training deviations; for a category, the largest Cohen's h of any level."""
    rows = []
    for column, read in zip(columns, values.T, strict=True):
        present = read[~np.isnan(read)]
        what, before, after, shift = "mean", column.mean, np.nan, np.nan
        if len(present) and column.levels:
            shares, moves = level_shifts(column, present)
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


def level_shifts(column: Column, codes: Array) -> tuple[Array, Array]:
    """Each level's share of these codes, and Cohen's h against its share in training."""
    shares = np.bincount(codes.astype(int), minlength=len(column.levels)) / len(codes)
    return shares, 2 * (np.arcsin(np.sqrt(shares)) - np.arcsin(np.sqrt(column.shares)))


def shift_findings(moved: pd.DataFrame) -> Iterator[Finding]:
    if names := moved.predictor[moved["shift"].abs() > _LARGE_SHIFT].tolist():
        message = f"These lie far from where they lay in training: {listing(names)}."
        yield Finding("shifted-predictor", tuple(names), message, "Check their units, and who was enrolled.")
    for row in moved.to_dict("records"):
        yield from now_missing(row["predictor"], row["missing_in_training"], row["missing_here"])


def now_missing(name: str, in_training: float, here: float) -> Iterator[Finding]:
    if here > max(0.5, in_training + 0.2):
        message = f"{name} is missing in {here:.0%} of rows, against {in_training:.0%} in training."
        remedy = "Check the export. Without it, the risks tell people apart less well."
        yield Finding("now-missing", (name,), message, remedy)
