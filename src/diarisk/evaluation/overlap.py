"""Which rows of another cohort a model was trained on."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from diarisk.data.sample import Array
from diarisk.data.schema import Schema
from diarisk.errors import counted
from diarisk.evaluation.evidence import Evidence

_MOST_TRIED = 250


@dataclass(frozen=True, eq=False)
class Overlap:
    """`seen` marks the rows that the model cannot be judged on. Unless `checked`, there may be more."""

    matching: int | None
    seen: Array
    checked: bool
    words: str


@dataclass(frozen=True, eq=False)
class Recorded:
    """Values with each converted one rounded as training's were, so that a copy can still match.

    A site that rounded more coarsely leaves some `doubt`: by column, the amounts that a value may be off by.
    """

    values: Array
    doubt: dict[int, Array]

    @classmethod
    def of(cls, schema: Schema, values: Array, converted: Collection[str]) -> Self:
        recorded, doubt = values.copy(), {}
        for j, column in enumerate(schema.columns):
            if column.name in converted:
                known = np.array([*column.seen, *column.quantiles])
                decimals = next((k for k in range(6) if np.array_equal(known.round(k), known)), 6)
                recorded[:, j], gaps = values[:, j].round(decimals), np.diff(np.unique(values[:, j]))
                steps = np.fmin.reduce(gaps, initial=np.inf) * 10**decimals
                if 1 <= steps < np.inf:
                    reach = min(int(steps + 1) // 2, _MOST_TRIED)
                    doubt[j] = np.arange(-reach, reach + 1) / 10**decimals
        return cls(recorded, doubt)

    @property
    def ways(self) -> int:
        return math.prod(map(len, self.doubt.values()))

    def each_way(self) -> Iterator[Array]:
        for amounts in itertools.product(*self.doubt.values()):
            values = self.values.copy()
            values[:, list(self.doubt)] += amounts
            yield values


def overlap(
    schema: Schema, recorded: Recorded, ids: Array | None, groups: Array, evidence: Evidence | None
) -> Overlap:
    values = recorded.values
    nothing = np.zeros(len(values), dtype=bool)
    if evidence is None:
        words = (
            "Overlap with training: not checked, as the training run's fingerprints are not in this store."
        )
        return Overlap(None, nothing, False, words)
    matches = evidence.rows_seen(schema, values)
    too_rounded = recorded.ways > _MOST_TRIED
    if matches.beyond_chance and recorded.doubt and not too_rounded:
        rows = np.any([evidence.rows_known(schema, one) for one in recorded.each_way()], axis=0)
        matches = replace(matches, rows=rows)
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
    if unmatched := too_rounded and not (ids is not None and len(evidence.id_prints)):
        words += " Copies were not checked in full, as the converted values are rounded too coarsely."
    seen = np.isin(groups, groups[shared | (matches.rows & matches.beyond_chance)])
    return Overlap(matches.count, seen, not (no_ids or evidence.partial or unmatched), words)
