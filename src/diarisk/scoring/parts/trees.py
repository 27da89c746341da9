"""Decision trees as plain arrays."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Part, Risk, bounded_log_odds
from diarisk.scoring.parts.encoding import Encoding

_WALKS_AT_ONCE = 2**15


@dataclass(frozen=True, eq=False)
class Forest(Part, kind="forest"):
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: Array
    children: Array
    feature: Array
    threshold: Array
    value: Array
    depth: int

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


@dataclass(frozen=True, eq=False)
class VotingTrees(Risk, kind="voting_trees"):
    """The risk is the mean share of cases in the row's leaves."""

    encoding: Encoding
    forest: Forest
    least_risk: float

    def log_odds(self, values: Array) -> Array:
        return bounded_log_odds(self.forest.mean(self.encoding(values))[:, 1], self.least_risk)


@dataclass(frozen=True, eq=False)
class BoostedTrees(Risk, kind="boosted_trees"):
    encoding: Encoding
    forest: Forest
    learning_rate: float
    intercept: float

    def log_odds(self, values: Array) -> Array:
        total = self.forest.mean(self.encoding(values))[:, 0] * len(self.forest.roots)
        return np.asarray(self.intercept + self.learning_rate * total)
