"""Which rows may be one patient, and which are mere copies."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.cohort.described import Described
from diarisk.data.cohort.identifiers import Identity
from diarisk.data.cohort.links import linked, sharing
from diarisk.data.cohort.near_copies import near_copies
from diarisk.data.cohort.repeats import Matches
from diarisk.data.findings import Finding
from diarisk.data.sample import Array
from diarisk.errors import counted

_OVERWHELMING = 10  # times as many equal rows as chance explains


@dataclass(frozen=True, eq=False)
class Patients:
    """`copies` marks the rows to leave out."""

    groups: Array
    copies: Array
    leaky: bool
    findings: list[Finding]


def find_patients(
    described: Described, identity: Identity, predictors: Collection[str], y: Array, policy: str
) -> Patients:
    """Group the rows that share an id, or are equal or nearly equal more often than chance explains."""
    compared = _compared(described.without(identity.identifiers), predictors)
    repeats, equal = compared.repeats, np.where(compared.telling, pd.factorize(compared.row_prints)[0], -1)
    copies = pd.DataFrame({"row": equal, "y": y}).duplicated().to_numpy() & repeats.rows
    by_id = linked(len(y), identity.links)
    certain = [*identity.links, *[sharing(equal)] * repeats.beyond_chance]
    known = linked(len(y), certain)

    likely = [*certain, *(links for name, links in identity.fixed.items() if name in predictors)]
    distinct = np.flatnonzero(~repeats.rows & compared.telling)
    ranks = compared.ranks.columns(compared.informative).rows(distinct)
    near = distinct[near_copies(ranks, y[distinct], linked(len(y), likely)[distinct])]
    groups = linked(len(y), [*likely, near, *[sharing(equal)] * bool(len(near))])

    if policy == "leaky" and groups.max() < by_id.max():
        message = (
            f"{counted(by_id.max() - groups.max(), 'row')} of {len(y):,} repeat an earlier row, or "
            "nearly so, and copies may fall on both sides of a split. Every figure is too good."
        )
        finding = Finding("leaky-protocol", (), message, "Remove data.repeats=leaky.")
        return Patients(by_id, np.zeros(len(y), dtype=bool), True, [finding])
    findings = [
        *_equal_rows(repeats, copies & (repeats.beyond_chance or not len(near)), policy),
        *_near_rows(known, groups),
    ]
    return Patients(groups, copies & (repeats.beyond_chance and policy == "once"), False, findings)


def _compared(described: Described, predictors: Collection[str]) -> Described:
    """Every column helps to tell patients apart, but one that is no predictor must not hide a copy."""
    if len((own := described.only(predictors)).names) in (0, len(described.names)):
        return described
    # Rows that differ in many other columns are more likely strangers, and need stronger evidence.
    few_others = len(described.names) <= 1.25 * len(own.names)
    hidden = own.repeats.count - described.repeats.count
    enough = hidden > own.repeats.expected * (1 if few_others else _OVERWHELMING)
    return own if own.repeats.beyond_chance and enough else described


def _equal_rows(repeats: Matches, copies: Array, policy: str) -> Iterator[Finding]:
    how_many = f"{counted(copies.sum(), 'row')} of {len(copies):,} repeat an earlier row, ids and dates aside"
    if repeats.beyond_chance and copies.any():
        done = "Each counts once" if policy == "once" else "They stay on one side of every split"
        message = f"{how_many}; chance explains about {repeats.expected:,.0f}. {done}."
        yield Finding("repeated-rows", (), message, "Find out how the copies entered the export.")
    elif copies.any():
        message = f"{how_many}, as values this coarse will by chance. All are kept."
        yield Finding("chance-repeats", (), message, "None is needed.")
    if repeats.beyond_chance and (conflicts := repeats.count - int(copies.sum())):
        message = f"{counted(conflicts, 'set')} of equal rows have both outcomes."
        yield Finding("conflicting-repeats", (), message, "Check those outcomes at the source.")


def _near_rows(known: Array, groups: Array) -> Iterator[Finding]:
    if (joined := np.bincount(groups)[groups] > np.bincount(known)[known]).any():
        message = (
            f"{counted(joined.sum(), 'row')} of {len(groups):,} are nearer to another than strangers come, "
            f"as visits of one patient are. They form {counted(len(np.unique(groups[joined])), 'set')}, and "
            "each stays on one side of every split."
        )
        yield Finding("near-copies", (), message, "Export the patient id too, and name it with data.id.")
