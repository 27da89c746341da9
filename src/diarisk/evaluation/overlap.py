"""Which rows of another cohort a model was trained on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.data.schema import Schema
from diarisk.errors import counted
from diarisk.evaluation.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Overlap:
    """`seen` marks the rows that the model cannot be judged on. Unless `checked`, there may be more."""

    matching: int | None
    seen: Array
    checked: bool
    words: str


def overlap(
    schema: Schema, values: Array, ids: Array | None, groups: Array, evidence: Evidence | None
) -> Overlap:
    nothing = np.zeros(len(values), dtype=bool)
    if evidence is None:
        words = (
            "Overlap with training: not checked, as the training run's fingerprints are not in this store."
        )
        return Overlap(None, nothing, False, words)
    matches = evidence.rows_seen(schema, values)
    shared = nothing if ids is None else evidence.ids_seen(ids)
    words = f"{matches.count:,} of {len(values):,} rows "
    if matches.beyond_chance:
        words += f"were seen in training; chance explains about {matches.expected:,.0f}."
    else:
        words += "match a training row, which chance explains." if matches.count else "match a training row."
    if shared.any():
        words += f" Ids of training patients are in {counted(shared.sum(), 'row')}."
    if no_ids := ids is None and len(evidence.id_prints) > 0:
        words += (
            f" Patient ids were not checked, as this cohort has no {schema.id}: name its id column with --id."
        )
    if evidence.partial:
        words += " The rows of the first cohort were not checked, as their fingerprints are in another store."
    seen = np.isin(groups, groups[shared | (matches.rows & matches.beyond_chance)])
    return Overlap(matches.count, seen, not (no_ids or evidence.partial), words)


def as_recorded(schema: Schema, values: Array, converted: Collection[str]) -> Array:
    """Converted values, rounded to as many decimals as training's had, so that a copy can still match."""
    values = values.copy()
    for j, column in enumerate(schema.columns):
        if column.name in converted:
            known = np.array([*column.seen, *column.quantiles])
            decimals = next((k for k in range(6) if np.array_equal(known.round(k), known)), 6)
            values[:, j] = values[:, j].round(decimals)
    return values
