"""Whether rows that share a value are as alike as one patient's visits."""

import numpy as np
import pandas as pd

from diarisk.data.cohort.described import Described
from diarisk.data.cohort.ranks import Ranks
from diarisk.data.sample import Array

_FEWEST_PAIRS, _MOST_PAIRS = 10, 3000


def are_alike(codes: Array, name: str, described: Described, y: Array, measured: bool = False) -> bool:
    """Whether rows with one code are far more alike than rows with neighbouring codes, outside column `name`.

    An ordinary measurement fails this however it is tied to the others: a glucose of 101 goes with the same
    kind of patient as one of 100. A `measured` value needs more likeness than a code, since people of one
    area or age group can share it, and exact copies are no evidence for it.
    """
    copies = pd.Index(described.row_prints).duplicated() if measured else False
    same, neighbouring = _pairs(codes, np.flatnonzero((codes >= 0) & np.logical_not(copies)))
    if min(len(same), len(neighbouring)) < _FEWEST_PAIRS:
        return False
    others = described.informative[described.names[described.informative] != name]
    near, far = (described.ranks.differences(pairs)[:, others] for pairs in (same, neighbouring))
    near_outcome, far_outcome = map(Ranks.of(y[:, None]).differences, (same, neighbouring))
    return _closer(near, far, 0.6 if measured else 0.75) or _closer(near_outcome, far_outcome, 0.1)


def _pairs(codes: Array, rows: Array) -> tuple[Array, Array]:
    """Random pairs of rows with the same code, and with codes that follow each other."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    _, start, place, size = np.unique(codes[rows], return_index=True, return_inverse=True, return_counts=True)
    within = rng.permutation(np.flatnonzero(place[1:] == place[:-1]))[:_MOST_PAIRS]
    across = rng.permutation(np.flatnonzero(place < len(start) - 1))[:_MOST_PAIRS]
    following = start[place[across] + 1] + rng.integers(size[place[across] + 1])
    return np.column_stack([rows[within], rows[within + 1]]), np.column_stack([rows[across], rows[following]])


def _closer(differences: Array, yardstick: Array, ratio: float) -> bool:
    """Whether some pairs' differences are clearly under `ratio` times those of others, in most columns."""
    near, far = np.ma.masked_invalid(differences), np.ma.masked_invalid(yardstick)
    if not (varied := far.mean(axis=0).filled(0) > 0).any():
        return False
    near, far = (part[:, varied] / far.mean(axis=0)[varied] for part in (near, far))
    near_pairs, far_pairs = (part.mean(axis=1).compressed() for part in (near, far))
    if not len(near_pairs):
        return False
    error = far_pairs.std() * np.sqrt(1 / len(near_pairs) + 1 / len(far_pairs))
    return bool(np.median(near.mean(axis=0).compressed()) < ratio and near_pairs.mean() < 1 - 4 * error)
