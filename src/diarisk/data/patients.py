"""Which rows belong to one patient, and which are mere copies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from diarisk.data.cells import NO_NUMBER, answer, as_labels, code_spelling, each, numbers, tidy
from diarisk.data.column import Column
from diarisk.data.decimals import has_marks, with_points
from diarisk.data.findings import Finding
from diarisk.data.kinds import Kind, names_a_person
from diarisk.data.names import heading
from diarisk.data.repeats import cell_prints, digest, repeats_within
from diarisk.data.sample import Array
from diarisk.errors import counted


@dataclass(frozen=True, eq=False)
class Patients:
    """`copies` marks the rows to leave out; `prints` is a hash of each row's describing columns."""

    groups: Array
    copies: Array
    prints: Array
    leaky: bool
    findings: list[Finding]


def patient_ids(cells: pd.Series) -> Array:
    """Ids in one spelling, with "" for none."""
    codes, distinct = pd.factorize(each(cells, tidy, ""))
    texts = pd.Series(distinct, dtype="string[pyarrow]")
    typed = (with_points(texts) if has_marks(texts) else texts).tolist()
    ids = ["" if text in NO_NUMBER else text for text in map(code_spelling(typed), typed)]
    return np.asarray(np.array(ids, dtype=object)[codes])


def id_column(table: pd.DataFrame, kinds: dict[str, Kind]) -> str | None:
    """The likeliest patient id, for a config that names none: first any that repeats, as it could leak."""
    repeats = {
        name: has_repeats(patient_ids(table[name])) for name, kind in kinds.items() if kind == Kind.IDENTIFIER
    }
    likely = [name for name in repeats if repeats[name] or names_a_person(name)]
    return max(
        likely, key=lambda name: (repeats[name], names_a_person(name), heading(name) != "id"), default=None
    )


def has_repeats(ids: Array) -> bool:
    return bool(pd.Index(ids[ids != ""]).has_duplicates)


def find_patients(described: pd.DataFrame, y: Array, ids: Array | None, policy: str) -> Patients:
    """Group rows by id and, where rows repeat more than chance explains, by being equal."""
    cells = np.column_stack([_prints(described[name]) for name in described.columns])
    prints = cells.sum(axis=1)
    repeats = repeats_within(cells)
    whole = pd.DataFrame({"row": prints, "y": y}).duplicated().to_numpy()
    copied, leaky = repeats.beyond_chance, repeats.beyond_chance and policy == "leaky"
    links = [] if ids is None else [pd.factorize(np.where(ids == "", None, ids))[0]]  # type: ignore[call-overload]
    if copied and not leaky:
        links.append(pd.factorize(prints)[0])
    findings = []
    found = f"{counted(whole.sum(), 'row')} of {len(y):,} repeat an earlier row, ids and dates aside"
    if leaky:
        message = f"{found}, and copies may fall on both sides of a split. Every figure is too good."
        findings.append(Finding("leaky-protocol", (), message, "Remove data.repeats=leaky."))
    elif copied and whole.any():
        done = "Each counts once" if policy == "once" else "They stay on one side of every split"
        message = f"{found}; chance explains about {repeats.expected:,.0f}. {done}."
        findings.append(Finding("repeated-rows", (), message, "Find out how the copies entered the export."))
    elif whole.any():
        message = f"{found}, as values this coarse will by chance. All are kept."
        findings.append(Finding("chance-repeats", (), message, "None is needed."))
    if copied and (conflicts := repeats.count - int(whole.sum())):
        message = f"{counted(conflicts, 'set')} of equal rows have both outcomes."
        findings.append(Finding("conflicting-repeats", (), message, "Check those outcomes at the source."))
    return Patients(linked(len(y), links), whole & (copied and policy == "once"), prints, leaky, findings)


def _prints(cells: pd.Series) -> Array:
    """Hash any column, even one that cannot be read as a predictor."""
    values = numbers(cells := as_labels(cells))
    if (text := np.isinf(values)).any():
        values[text] = each(cells[text], _as_number, np.nan)
    return cell_prints([Column(str(cells.name))], values[:, None])[:, 0]


def _as_number(cell: object) -> float:
    text = answer(cell)
    return float(text) if text in ("0", "1") else -float(digest(text, "") % 2**24)


def linked(rows: int, links: Sequence[Array]) -> Array:
    """Number the sets of rows that any chain of shared codes joins. A negative code joins nothing."""
    edges = [np.stack([np.arange(rows)] * 2)]
    for codes in links:
        known = np.flatnonzero(codes >= 0)
        _, first, inverse = np.unique(codes[known], return_index=True, return_inverse=True)
        edges.append(np.stack([known, known[first][inverse]]))
    start, end = np.hstack(edges)
    return connected_components(
        coo_array((np.ones(len(start)), (start, end)), shape=(rows, rows)), directed=False
    )[1]
