"""A link is a pair of rows that may be one patient. Ids, copies and near copies all come down to links."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from diarisk.data.sample import Array


def sharing(codes: Array) -> Array:
    """Links between the rows that share a code. A negative code links nothing."""
    known = np.flatnonzero(codes >= 0)
    _, first, inverse = np.unique(codes[known], return_index=True, return_inverse=True)
    return np.column_stack([known, known[first][inverse]])


def linked(rows: int, links: Sequence[Array]) -> Array:
    """Number the sets of rows that any chain of links joins."""
    start, end = np.vstack([np.empty((0, 2), dtype=int), *links]).T
    graph = coo_array((np.ones(len(start)), (start, end)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]
