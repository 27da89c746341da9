"""scikit-learn's fitted trees as plain arrays, which are small and safe to store."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from diarisk.data.sample import Array

_WALKS_AT_ONCE = 2**15


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: Array
    children: Array
    feature: Array
    threshold: Array
    value: Array
    depth: int

    @classmethod
    def of(cls, estimators: Iterable[Any]) -> Self:
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        children = np.where(
            children < 0, np.arange(sum(sizes))[:, None], children + np.repeat(roots, sizes)[:, None]
        )
        return cls(
            roots,
            children.astype(np.int32),
            np.maximum(np.concatenate([tree.feature for tree in trees]), 0).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees]),
            np.vstack([tree.value[:, 0] for tree in trees]),
            max(int(tree.max_depth) for tree in trees),
        )

    def mean(self, matrix: Array) -> Array:
        """The trees' mean output for each row."""
        matrix = np.ascontiguousarray(matrix, dtype=np.float32)
        step = max(1, _WALKS_AT_ONCE // len(self.roots))
        blocks = (self._leaves(matrix[start : start + step]) for start in range(0, len(matrix) or 1, step))
        return np.vstack([self.value.take(leaves, axis=0).mean(axis=0) for leaves in blocks])

    def _leaves(self, matrix: Array) -> Array:
        leaves = np.repeat(self.roots, len(matrix))
        row = np.tile(np.arange(len(matrix)) * matrix.shape[1], len(self.roots))
        node, walking = leaves, np.arange(len(leaves))
        for level in range(1, self.depth + 1):
            right = matrix.take(row + self.feature.take(node)) > self.threshold.take(node)
            node, before = self.children.take(2 * node + right), node
            if level % 4 == 0:  # set aside the walks that have ended
                leaves[walking] = node
                moving = np.flatnonzero(node != before)
                node, row, walking = node.take(moving), row.take(moving), walking.take(moving)
        leaves[walking] = node
        return leaves.reshape(len(self.roots), len(matrix))
