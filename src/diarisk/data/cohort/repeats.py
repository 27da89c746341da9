"""Equal rows, within a file or between two, and whether chance explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from diarisk.data.cells import answer, digest
from diarisk.data.column import Column
from diarisk.data.names import heading
from diarisk.data.sample import Array


def cell_prints(columns: Sequence[Column], values: Array, salt: str = "") -> Array:
    """A 64-bit hash of each cell. Their sum is the row's fingerprint, whatever the order of the columns.

    Numbers count to single precision, which is all that some statistics packages store. Stored runs
    hold these fingerprints, so the recipe must not change.
    """
    prints = np.empty(values.shape, dtype=np.uint64, order="F")
    for j, column in enumerate(columns):
        if column.levels:
            known = np.array([*(digest(answer(level), salt) for level in column.levels), 1], dtype=np.uint64)
            bits = known[np.nan_to_num(values[:, j], nan=-1, posinf=-1).astype(int)]
        else:
            single = np.nan_to_num(np.clip(values[:, j], -3e38, 3e38), nan=np.inf).astype(np.float32)
            bits = (single + np.float32(0)).view(np.uint32).astype(np.uint64)
        prints[:, j] = _mix(bits ^ np.uint64(digest(heading(column.name), salt)))
    return prints


def _mix(bits: Array) -> Array:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


@dataclass(frozen=True, eq=False)
class Matches:
    """Which rows match another, and how many would by chance."""

    rows: Array
    expected: float
    beyond_chance: bool

    @property
    def count(self) -> int:
        return int(self.rows.sum())


def repeats_within(prints: Array) -> Matches:
    """Rows that equal an earlier row."""
    return _against_chance(prints, lambda rows: pd.Index(rows).duplicated())


def seen_before(prints: Array, fingerprints: Array) -> Matches:
    """Rows whose fingerprint is among the given ones."""
    known = pd.Index(fingerprints).unique()
    matches = _against_chance(prints, lambda rows: known.get_indexer(pd.Index(rows)) >= 0)
    # Chance can match most coarse rows. Yet it would miss many of those that are the only ones of their kind.
    lone = np.sum(~pd.Index(prints.sum(axis=1)).duplicated(keep=False))
    none_missed = 10 * (len(prints) - matches.count) + 20 < min(lone, len(prints) - matches.expected)
    return replace(matches, beyond_chance=bool(matches.beyond_chance or none_missed))


def _against_chance(prints: Array, match: Callable[[Array], Array]) -> Matches:
    """Coarse data matches by chance, and two signs tell that from copying.

    Chance matches survive when the most varied columns are shuffled among the rows; copies do not.
    And chance matches fall on the commonest kinds of row, while copies fall on rare ones too. Both
    signs must point to copying. What is varied or rare is judged from the distinct rows.
    """
    rows = prints.sum(axis=1)
    matched = match(rows)
    if not matched.any():
        return Matches(matched, 0.0, False)
    _, first, kind = np.unique(rows, return_index=True, return_inverse=True)
    rarity, agreement = np.zeros(len(first)), []
    for column in prints[first].T:
        codes = pd.factorize(column)[0]
        shares = np.bincount(codes) / len(codes)
        rarity -= np.log(shares[codes])
        agreement.append(shares @ shares)
    varied = np.argsort(agreement, kind="stable")[: max(1, len(agreement) // 2)]
    varied = varied[: 1 + np.sum(np.cumprod(np.take(agreement, varied)) > 0.1)]
    block = prints[:, varied].sum(axis=1)
    rng = np.random.default_rng(0)
    shuffles = int(np.clip(300_000 // len(rows), 2, 300))
    expected = (
        0.5 + sum(match(rows - block + rng.permutation(block)).sum() for _ in range(shuffles))
    ) / shuffles
    too_many = pdtrc(matched.sum() - 1, 2 * expected) < 0.02
    kinds = np.unique(kind[matched])
    only_common = len(kinds) >= 10 and np.mean(rarity[kinds] > np.median(rarity)) < 0.2
    return Matches(matched, float(expected), bool(too_many and not only_common))
