"""scikit-learn's fitted trees as plain arrays, which are small and safe to store."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from diarisk.scoring.parts.trees import Forest


def forest_of(estimators: Iterable[Any]) -> Forest:
    trees = [estimator.tree_ for estimator in estimators]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    children = np.where(
        children < 0, np.arange(sum(sizes))[:, None], children + np.repeat(roots, sizes)[:, None]
    )
    return Forest(
        roots=roots,
        children=children.astype(np.int32),
        feature=np.maximum(np.concatenate([tree.feature for tree in trees]), 0).astype(np.int16),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        value=np.vstack([tree.value[:, 0] for tree in trees]),
        depth=max(int(tree.max_depth) for tree in trees),
    )
