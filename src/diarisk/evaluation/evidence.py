"""What a training run keeps about its patients, outside the model. It is sensitive, though it has no rows."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from diarisk.data.cells import digest, key
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.cohort.identifiers import has_repeats
from diarisk.data.cohort.repeats import Matches, cell_prints, seen_before
from diarisk.data.names import heading
from diarisk.data.sample import Array
from diarisk.data.schema import Schema
from diarisk.evaluation.predictions import Predictions

_PER_CANDIDATE = ("risk", "threshold", "benefit_at")
# Marks an id that was hashed as written. Runs of 0.1.0 hashed its `key`, to which 12E3 is 12000.
_AS_WRITTEN = "="


@dataclass(frozen=True, eq=False)
class Evidence:
    """Out-of-fold predictions by row position, and salted fingerprints of the rows and the patient ids.

    An updated model's also has the risks that the model of `parent_run` gave the same rows. It is `partial`
    if that model's fingerprints were not at hand.
    """

    candidates: list[Predictions]
    patients_hash: str
    salt: str
    row_prints: Array
    id_prints: Array
    parent_run: str = ""
    parent_risk: Array = field(default_factory=lambda: np.empty(0))
    partial: bool = False

    @classmethod
    def of(cls, cohort: Cohort, candidates: list[Predictions]) -> Self:
        nothing = np.empty(0, dtype=np.uint64)
        return cls(candidates, cohort.patients_hash, secrets.token_hex(16), nothing, nothing).also_knowing(
            cohort.schema, cohort.sample.values, cohort.ids, named=bool(cohort.settings.id)
        )

    @classmethod
    def of_unknown_rows(cls) -> Self:
        nothing = np.empty(0, dtype=np.uint64)
        return cls([], "", secrets.token_hex(16), nothing, nothing, partial=True)

    def also_knowing(self, schema: Schema, values: Array, ids: Array | None, named: bool) -> Self:
        """With the fingerprints of these rows and ids too. `named` says that the user chose the id column."""
        rows = cell_prints(schema.columns, values, self.salt).sum(axis=1)
        ids = np.empty(0, dtype=object) if ids is None else ids[ids != ""]
        counter = not named and heading(schema.id or "") == "id" and not has_repeats(ids)
        if counter and "1" in ids:  # it starts again in every export
            ids = ids[:0]
        return replace(
            self,
            row_prints=np.union1d(self.row_prints, rows),
            id_prints=np.union1d(self.id_prints, _id_prints(_AS_WRITTEN + ids, self.salt)),
        )

    def rows_seen(self, schema: Schema, values: Array) -> Matches:
        return seen_before(cell_prints(schema.columns, values, self.salt), self.row_prints)

    def rows_known(self, schema: Schema, values: Array) -> Array:
        """Which rows match, by chance or not."""
        return np.isin(cell_prints(schema.columns, values, self.salt).sum(axis=1), self.row_prints)

    def ids_seen(self, ids: Array) -> Array:
        written, by_value = (_id_prints(one, self.salt) for one in (_AS_WRITTEN + ids, map(key, ids)))
        return np.isin(written, self.id_prints) | np.isin(by_value, self.id_prints)

    def save(self, path: Path) -> None:
        arrays = {one.name: getattr(self.candidates[0], one.name) for one in fields(Predictions)}
        arrays |= {name: np.array([getattr(one, name) for one in self.candidates]) for name in _PER_CANDIDATE}
        np.savez(path, **arrays, **{one.name: getattr(self, one.name) for one in fields(self)[1:]})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            # A run of format 1 has neither leavers nor a survey's design.
            absent = dict.fromkeys(("cluster", "stratum", "stratum_size"), np.zeros_like(stored["row"]))
            arrays = absent | {"baseline_weight": stored["weight"]} | dict(stored)
            shared = Predictions(*(arrays[one.name] for one in fields(Predictions)))
            each = zip(shared.risk, shared.threshold, shared.benefit_at, strict=True)
            candidates = [replace(shared, risk=risk, threshold=cut, benefit_at=at) for risk, cut, at in each]
            return cls(
                candidates,
                str(stored["patients_hash"]),
                str(stored["salt"]),
                stored["row_prints"],
                stored["id_prints"],
                str(arrays.get("parent_run", "")),
                arrays.get("parent_risk", np.empty(0)),
                bool(arrays.get("partial", False)),
            )


def _id_prints(ids: Iterable[str], salt: str) -> Array:
    return np.array([digest(text, salt) for text in ids], dtype=np.uint64)
