"""Shapley values for any model, from its output on rows mixed with the background."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from diarisk.data.sample import Array
from diarisk.explain.exact import coalitions

MOST_ENUMERATED = 6
_CELLS_AT_ONCE = 2**23
_WALKS = 320
_MOST_STEPS = 50_000
Function = Callable[[Array], Array]


def enumerated(function: Function, rows: Array, background: Array) -> Array:
    """Exact, at a cost that doubles with each predictor."""
    members, weights = coalitions(rows.shape[1])
    masks = np.broadcast_to(members.astype(bool), (len(background), *members.shape))
    return np.asarray(_outputs(function, rows, background, masks).mean(axis=1) @ weights)


def permuted(function: Function, rows: Array, background: Array) -> Array:
    """Approximate, but the values add up exactly, and a row's do not depend on the other rows.

    Each background row walks to the explained row in random orders of its own, and in their reverses.
    Yes/no columns make mixtures repeat, which costs nothing, so they earn up to ten times the walks.
    """
    width = rows.shape[1]
    coarse = np.mean([len(np.unique(column)) <= 2 for column in background.T])
    rounds = int(np.ceil(min(_WALKS * 10**coarse, _MOST_STEPS / width) / (2 * len(background))))
    place = np.random.default_rng(0).random((rounds * len(background), width)).argsort(axis=1)
    place = np.vstack([place, width - 1 - place])
    masks = place[:, None, :] < np.arange(width + 1)[:, None]
    gains = np.diff(_outputs(function, rows, np.tile(background, (2 * rounds, 1)), masks), axis=2)
    return np.asarray(np.take_along_axis(gains, place[None], axis=2).mean(axis=1))


def _outputs(function: Function, rows: Array, background: Array, masks: Array) -> Array:
    """The output for each row, background row and mask. Each distinct mixture is scored once."""
    tags = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) | np.uint64(1)

    def tagged(values: Array) -> Array:
        return pd.util.hash_array(values.ravel()).reshape(values.shape) * tags

    theirs, outputs = tagged(background), []
    rest = np.array([~mask @ cells for mask, cells in zip(masks, theirs, strict=True)])
    step = max(1, _CELLS_AT_ONCE // masks.size)
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        keys = np.einsum("bmj,ij->ibm", masks, tagged(block)) + rest
        codes, distinct = pd.factorize(keys.ravel())
        example = np.empty(len(distinct), dtype=int)
        example[codes] = np.arange(len(codes))
        parts = np.array_split(example, 1 + len(example) * rows.shape[1] // _CELLS_AT_ONCE)
        places = (np.unravel_index(part, keys.shape) for part in parts)
        scores = np.concatenate(
            [function(np.where(masks[b, m], block[i], background[b])) for i, b, m in places]
        )
        outputs.append(scores[codes].reshape(keys.shape))
    return np.concatenate(outputs)
