"""Exact interventional Shapley values for the default ensemble's learners, on the log-odds scale."""

from collections.abc import Callable
from functools import cache
from math import comb
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from diarisk.data.sample import Array
from diarisk.scoring.parts.additive import Linear
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.kernel import Landmarks, SupportVectors
from diarisk.scoring.parts.symmetric_trees import SymmetricTrees

_DEEPEST = 8


def exact_method(learner: Risk) -> Callable[[Any, Array, Array], Array] | None:
    """The function of (learner, rows, background) that explains this kind of part exactly, if any does."""
    match learner:
        case Linear():
            return _additive
        case SupportVectors():  # too many for the closed form
            return None
        case Landmarks():
            return _kernel
        case SymmetricTrees() if learner.depth <= _DEEPEST:
            return _symmetric_trees
    return None


def _owners(source: Array, width: int) -> csr_array:
    return csr_array((np.ones(len(source)), (np.arange(len(source)), source)), shape=(len(source), width))


def _additive(learner: Linear, rows: Array, background: Array) -> Array:
    moved = learner.terms(learner.encoding(rows)) - learner.terms(learner.encoding(background)).mean(axis=0)
    return np.asarray(moved @ _owners(learner.encoding.source, rows.shape[1]))


def _kernel(learner: Landmarks, rows: Array, background: Array) -> Array:
    """The kernel is a product with a factor for each predictor: a at the row, c at the background row.

    Then φ_j = (a_j − c_j) ∫₀¹ Π_{k≠j} (c_k + t (a_k − c_k)) dt. The integrand is a polynomial, so
    Gauss-Legendre quadrature with half as many nodes as predictors is exact.
    """
    used, owner = np.unique(learner.encoding.source[learner.outputs], return_inverse=True)
    summing = (owner == np.arange(len(used))[:, None]).astype(float)

    def factors(point: Array) -> Array:
        return np.asarray(np.exp(-np.minimum(summing @ ((point - learner.landmarks) ** 2).T, 500)))

    c = np.stack([factors(point) for point in learner.points(background)], axis=1)
    nodes, weights = np.polynomial.legendre.leggauss((len(used) + 1) // 2)
    shapley = np.zeros(rows.shape)
    mixed = np.empty_like(c)
    for i, point in enumerate(learner.points(rows)):
        gap = factors(point)[:, None] - c
        for t, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
            np.add(c, np.multiply(gap, t, out=mixed), out=mixed)
            whole = (mixed.prod(axis=0) * learner.weights).ravel()
            shapley[i, used] += weight * (np.divide(gap, mixed, out=mixed).reshape(len(used), -1) @ whole)
    return shapley / len(background)


def _symmetric_trees(learner: SymmetricTrees, rows: Array, background: Array) -> Array:
    """Each level of a symmetric tree asks one question, so a leaf's number is its answers in binary.

    Mixing a row with a background row mixes their bits. That gives the value of every coalition at every
    leaf, and so a table of Shapley values in which the rows are looked up.
    """
    ours, theirs = learner.encoding(rows), learner.encoding(background)
    shapley = np.zeros(rows.shape, order="F")
    for features, borders, leaf_values in learner.trees:
        bits = 1 << np.arange(len(features))
        players, player_at = np.unique(features, return_inverse=True)
        members, weights = coalitions(len(players))
        from_row = members[:, player_at] @ bits
        leaves, row_at = np.unique((ours[:, features] > borders) @ bits, return_inverse=True)
        others, times = np.unique((theirs[:, features] > borders) @ bits, return_counts=True)
        mixed = (leaves[:, None] & from_row)[:, :, None] | (others & ~from_row[:, None])
        shapley[:, players] += (leaf_values[mixed] @ times @ weights)[row_at]
    return shapley / len(background)


@cache
def coalitions(players: int) -> tuple[Array, Array]:
    """Who is in each coalition, and the matrix that takes the coalitions' values to Shapley values."""
    members = (np.arange(2**players)[:, None] >> np.arange(players)) & 1
    others = members.sum(axis=1, keepdims=True) - members
    ways = np.array([comb(players - 1, size) for size in range(players)])
    return members, (2 * members - 1) / (players * ways[others])
