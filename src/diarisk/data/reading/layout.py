"""Finding the table in a sheet of cells: below any title, and above any totals."""

from collections import Counter

import numpy as np
import pandas as pd

from diarisk.data.cells import each, is_number, key, number, numbers, tidy
from diarisk.data.names import heading
from diarisk.data.reading.limits import MAX_COLUMNS
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, counted, listing

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def with_clean_names(table: pd.DataFrame) -> pd.DataFrame:
    """Strip the column names, and refuse two that differ only in case or spaces."""
    if table.shape[1] > MAX_COLUMNS:
        raise DiariskError(f"The table has {table.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}.")
    names = [tidy(name) for name in table.columns]
    times = Counter(map(heading, names))
    if twice := [name for name in names if times[heading(name)] > 1]:
        raise DiariskError(f"Some columns share a name ({listing(twice)}). Rename or remove one of each.")
    return table.set_axis(names, axis=1)


def filled_cells(cells: pd.DataFrame) -> Array:
    filled = np.empty(cells.shape, dtype=bool)
    for j, (_, column) in enumerate(cells.items()):
        if column.dtype.kind != "O":
            filled[:, j] = column.notna()
        elif isinstance(column.dtype, pd.StringDtype):
            filled[:, j] = column.str.strip().str.len().fillna(0) > 0
        else:
            filled[:, j] = each(column, lambda cell: bool(str(cell).strip()), False)
    return filled


def under_header(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data, without empty unnamed columns; and what was passed over, in words."""
    filled = filled_cells(cells)
    if not len(used := np.flatnonzero(filled.any(axis=1))):
        return pd.DataFrame(), []
    top = int(used[_header(cells.take(used[:50]), filled[used[:50]])])
    names = [tidy(cell) for cell in cells.iloc[top]]
    rows, filled = cells.iloc[top + 1 : used[-1] + 1], filled[top + 1 :]
    last = max(j for j, name in enumerate(names) if name)
    if len(spilt := np.flatnonzero(filled[:, last + 1 :].any(axis=1))):
        raise too_many_cells(rows.index[int(spilt[0])], f"the header (row {cells.index[top]})")
    table = rows.set_axis([name or f"unnamed {j + 1}" for j, name in enumerate(names)], axis=1)
    table = table.take(np.flatnonzero(filled.any(axis=0) | np.array(names, dtype=bool)), axis=1)
    # Exports joined end to end repeat their header.
    again = np.all(
        [np.asarray(rows.iloc[:, j] == cells.iloc[top, j]) for j, name in enumerate(names) if name], axis=0
    )
    table = table.take(np.flatnonzero(~again))
    passed = [f"{counted(titles, 'row')} above the header"] if (titles := np.sum(used < top)) else []
    passed += [counted(again.sum(), "repeat of the header", "repeats of the header")] * bool(again.any())
    while len(table) > 1 and _is_summary(table):
        passed.append(f"row {table.index[-1]}, which sums up the others")
        table = table.iloc[: np.flatnonzero(filled_cells(table.iloc[:-1]).any(axis=1)).max(initial=-1) + 1]
    return table, passed


def too_many_cells(row: int, header: str = "the header") -> DiariskError:
    return DiariskError(
        f"row {row} has more cells than {header} has names. Name every column, and put quotation marks "
        "round any value that holds the separator"
    )


def _header(cells: pd.DataFrame, filled: Array) -> int:
    """The first wide row of words, or a later one that names more columns, above the first row of data."""
    counts, best, most = filled.sum(axis=1), 0, 0
    for at, row in enumerate(cells.itertuples(index=False)):
        texts = [key(cell) for cell, used in zip(row, filled[at], strict=True) if used]
        numeric, names = sum(map(is_number, texts)), len(set(texts))
        if counts[at] <= counts.max() / 2 or (numeric and not most and counts[at] < counts.max() - 1):
            continue  # a title
        if most and (numeric or names <= most):
            break
        if numeric > counts[at] / 2:
            raise DiariskError(f"row {cells.index[at]} holds numbers, not column names. Add a header row")
        # pandas and R leave the first column unnamed.
        best, most = at, names + int(not filled[at, 0] and filled[:, 0].any())
    return best


def _is_summary(table: pd.DataFrame) -> bool:
    """Whether the last row holds the sums or the means of those above it, and is no patient.

    It starts with a word that no other row has there. A word like Total needs less evidence, but may be a
    surname: a patient has words where others have them.
    """
    first, row = table.iloc[:, 0], np.array([number(cell) for cell in table.iloc[-1]])
    named = key(first.iloc[-1]).rstrip(":") in _SUMMARIES
    if not np.isinf(row[0]) or (first == first.iloc[-1]).sum() > 1:
        return False
    words = [
        j
        for j in np.flatnonzero(np.isinf(row))[1:].tolist()
        if np.isinf(numbers(table.iloc[-20:, j])[:-1]).any()
    ]
    if words and not named:
        return False
    values = np.column_stack([numbers(cells) for _, cells in table.items()])
    last, above = values[-1, 1:], np.ma.masked_invalid(values[:-1, 1:])
    if named and (np.isfinite(values[:-1, 0]).mean() > 0.5 or np.isnan(last).mean() > 2 / 3):
        return True
    means = np.isclose(last, above.mean(axis=0).filled(np.nan), rtol=0.01, atol=0.05)
    sums = np.isclose(last, above.sum(axis=0).filled(np.nan), rtol=0.001) & (
        last > above.max(axis=0).filled(0)
    )
    all_means = (
        means[np.isfinite(last)].all()
        and means.sum() >= (1 if named else 4)
        and len(table) > (2 if named else 20)
    )
    return bool(not words and (sums.sum() >= (1 if named else 2) or all_means))
