"""Genetic selection by a nearest-centroid classifier, then forward selection and backward elimination.

The classifier's margin is a sum over predictors. So each row's margin is worked out once for each
predictor, any subset is scored by a matrix product, and all searches advance together as arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from diarisk.data.sample import Array, Sample
from diarisk.models.encoding import encoding_of
from diarisk.models.folds import Fold, holdout, stratified_folds
from diarisk.models.select import Selector
from diarisk.models.summary import Searches, Table
from diarisk.scoring.parts.steps import Selection

_MOST_ROWS = 5000
_LONGEST_PREFIX = 30
_TOLERANCE = 0.99
Fitness = Callable[[Array], Array]


def margins(sample: Sample, folds: Sequence[Fold]) -> Array:
    """For each predictor and test row: how much nearer it is to its own centroid than to the other."""
    encoding = encoding_of(sample, "none")
    matrix = encoding(sample.values)
    matrix /= np.where((spread := matrix.std(axis=0)) > 0, spread, 1)
    owner = encoding.source == np.arange(len(sample.features))[:, None]
    parts = []
    for train, test in folds:
        other, case = (matrix[train][sample.y[train] == label].mean(axis=0) for label in (0, 1))
        towards_case = (matrix[test] - other) ** 2 - (matrix[test] - case) ** 2
        parts.append(owner @ towards_case.T * (2 * sample.y[test] - 1))
    return np.hstack(parts).astype(np.float32)


def accuracy(margin: Array, subsets: Array) -> Array:
    """The accuracy of each row of predictor positions. A position that repeats counts once."""
    subsets = np.sort(subsets, axis=1)
    once = np.diff(subsets, axis=1, prepend=-1) != 0
    starts = np.arange(len(subsets) + 1) * subsets.shape[1]
    chosen = csr_array(
        (once.ravel().astype(np.float32), subsets.ravel(), starts), (len(subsets), len(margin))
    )
    step = max(1, 2**19 // margin.shape[1])
    right = [
        np.count_nonzero(chosen[at : at + step] @ margin > 0, axis=1) for at in range(0, len(subsets), step)
    ]
    return np.asarray(np.concatenate(right) / margin.shape[1])


def remembered(score: Fitness, predictors: int) -> Fitness:
    """`score`, called once for each distinct chromosome in any order of its genes."""
    tags = np.random.default_rng(0).integers(2**63, size=predictors, dtype=np.uint64)
    known, scores = pd.Index([], dtype=np.uint64), np.empty(0)

    def fitness(chromosomes: Array) -> Array:
        nonlocal known, scores
        if len(known) > 200_000:  # on a wide table few subsets come twice
            known, scores = known[:0], scores[:0]
        keys = pd.Index(tags.take(chromosomes.T).sum(axis=0))
        at = known.get_indexer(keys)
        if len(new := np.flatnonzero(at < 0)):
            fresh, first, inverse = np.unique(keys[new], return_index=True, return_inverse=True)
            at[new] = len(known) + inverse
            known, scores = known.append(pd.Index(fresh)), np.append(scores, score(chromosomes[new[first]]))
        return scores[at]

    return fitness


@dataclass(eq=False, repr=False)
class GeneticSelector(Selector):
    """Ranks predictors by how many independent searches end with them, and keeps a short, accurate set."""

    words = "a genetic search"
    searches: int = 1200
    genes: int = 5
    population: int = 20
    generations: int = 200
    goal: float = 1.0
    splits: int = 20
    most_eliminations: int = 2000
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        if min(self.searches, self.genes, self.population - 1, self.generations, self.splits) < 1:
            raise ValueError("its counts must be 1 or more, and its population 2 or more.")
        seed, width = self.random_state, len(sample.features)
        if len(sample) > _MOST_ROWS:
            sample = sample.rows(holdout(sample, _MOST_ROWS / len(sample), seed).test)
        inner = margins(sample, stratified_folds(sample, 3, seed))
        winners = self.evolve(remembered(lambda subsets: accuracy(inner, subsets), width), width)
        held = np.zeros((len(winners), width), dtype=bool)
        np.put_along_axis(held, winners, True, axis=1)
        ranking = np.argsort(-held.sum(axis=0), kind="stable")
        repeated = margins(sample, [holdout(sample, 1 / 3, seed + 1 + k) for k in range(self.splits)])
        prefixes = [tuple(sorted(ranking[: k + 1].tolist())) for k in range(min(width, _LONGEST_PREFIX))]
        scores = _scores(repeated, prefixes)
        kept = np.array(
            self._eliminate(repeated, {s: v for s, v in scores.items() if len(s) >= min(2, width)})
        )
        self.part_ = Selection(kept)
        self.searches_ = Searches(sample.names, held, ranking, kept, np.array(list(scores.values())))

    def tables(self) -> list[Table]:
        searches = self.searches_
        leading = searches.ranking[: len(searches.forward)]
        columns = self._ranked(searches.names, leading) | {
            "share_of_searches": searches.held.mean(axis=0)[leading],
            "accuracy_down_to_here": searches.forward,
        }
        return [Table("genetic", "Predictors by genetic selection", columns, searches=searches)]

    def evolve(self, fitness: Fitness, width: int) -> Array:
        """Run every search, and return their best chromosomes."""
        rng = np.random.default_rng(self.random_state)
        pool = rng.integers(width, size=(self.searches, self.population, self.genes), dtype=np.int16)
        winners, best = pool[:, 0].copy(), np.full(self.searches, -1.0)
        live = np.arange(self.searches)
        for generation in range(1, self.generations + 1):
            scores = fitness(pool.reshape(-1, self.genes)).reshape(len(live), -1)
            better = scores.max(axis=1) > best[live]
            winners[live[better]] = pool[better, scores[better].argmax(axis=1)]
            best[live] = np.maximum(best[live], scores.max(axis=1))
            if generation >= 10 and (done := best[live] >= self.goal).any():
                live, pool, scores = live[~done], pool[~done], scores[~done]
            if not len(live):
                break
            pool = self._breed(pool, scores, width, rng)
            pool[:, 0] = winners[live]
        return winners

    def _breed(self, pool: Array, scores: Array, width: int, rng: np.random.Generator) -> Array:
        searches, size, genes = pool.shape
        weights = np.maximum(scores - 0.85 * scores.mean(axis=1, keepdims=True), 0) ** 2 + 1e-12
        edges = (np.cumsum(weights, axis=1) / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        draws, passed = (
            rng.random((size, searches), dtype=np.float32),
            np.zeros((size, searches), dtype=np.int16),
        )
        for edge in np.ascontiguousarray(edges.T[:-1]):
            passed += draws >= edge
        parents = passed.T + size * np.arange(searches)[:, None]
        pool = pool.reshape(-1, genes).take(parents, axis=0)
        pairs = size // 4  # half of them are crossed
        first, second = pool[:, size - 2 * pairs : size - pairs], pool[:, size - pairs :]
        tail = np.arange(genes) >= rng.integers(1, max(genes, 2), size=(searches, pairs, 1))
        first[:], second[:] = np.where(tail, second, first), np.where(tail, first, second)
        places = (
            rng.integers(size * genes, size=(searches, size)) + np.arange(searches)[:, None] * size * genes
        )
        pool.put(places, rng.integers(width, size=places.shape, dtype=np.int16))
        return np.asarray(pool)

    def _eliminate(self, margin: Array, prefixes: dict[tuple[int, ...], float]) -> tuple[int, ...]:
        """From every prefix near the best, drop one predictor at a time while the score stays near it."""
        floor = _TOLERANCE * max(prefixes.values())
        scores = dict(prefixes)
        waiting = [subset for subset, score in scores.items() if score >= floor]
        while waiting and len(scores) < self.most_eliminations:
            waiting.sort(key=lambda subset: (scores[subset], -len(subset)))
            if len(subset := waiting.pop()) > 2:
                shorter = (subset[:k] + subset[k + 1 :] for k in range(len(subset)))
                found = _scores(margin, [one for one in shorter if one not in scores])
                scores |= found
                waiting += [one for one, score in found.items() if score >= floor]
        return max(scores, key=lambda subset: (scores[subset], -len(subset)))


def _scores(margin: Array, subsets: list[tuple[int, ...]]) -> dict[tuple[int, ...], float]:
    if not subsets:
        return {}
    longest = max(map(len, subsets))
    padded = np.array([subset + subset[:1] * (longest - len(subset)) for subset in subsets])
    return dict(zip(subsets, accuracy(margin, padded).tolist(), strict=True))
