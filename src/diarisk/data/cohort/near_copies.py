"""Rows that are closer to each other than strangers come: one patient, measured again.

The neighbours of a sample of rows are searched for two signs, neither of which depends on how the columns
are spread or correlated:

- A wide gap after the nearest few. Strangers come at a steady rate as the ball round a row grows, so a ball
  that must grow a hundredfold before it meets the next one has a chance of 1 in 100.
- The nearest sharing the row's outcome far more than those a little further off. That is the leak itself.

If either is there, the near pairs show how much each column changes between visits, and every row is linked
by that measure. All searches use k-d trees, so time grows little faster than the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import pdtrc

from diarisk.data.cohort.links import sharing
from diarisk.data.cohort.ranks import Ranks
from diarisk.data.sample import Array

_SAMPLED = 800
_MOST_VISITS = 30
_FAR = 25  # the most that one column adds to a squared distance
_NO_PAIRS = np.empty((0, 2), dtype=int)


@dataclass(frozen=True, eq=False)
class _Visits:
    """Pairs that are mostly visits of one patient, and about the most visits that a patient has."""

    pairs: Array
    most: float


def near_copies(ranks: Ranks, y: Array, groups: Array) -> Array:
    """Links between rows, of different `groups`, that may be one patient. No two rows are equal."""
    rng = np.random.default_rng(0)
    views = list(_views(ranks.fine, rng)) if len(ranks) >= 30 else []
    searches = [_Neighbours.of(ranks.columns(view), groups, rng) for view in views]
    gapped = [candidate for search in searches if (candidate := search.before_gaps())]
    visits = max(gapped, key=lambda candidate: len(candidate.pairs), default=None)
    if searches and (not visits or len(visits.pairs) < len(searches[0].rows) / 2):
        visits = _sharing_outcomes(ranks, y, searches, rng) or visits
    if not visits:
        return _NO_PAIRS
    change = _usual_change(ranks, visits.pairs, 0.8)
    # The pairs so far are the closest ones, and joining two strangers costs little, so reach well past them.
    reach = 5 * np.quantile(_distances(ranks, visits.pairs, change), 0.9)
    scaled = np.nan_to_num(ranks.middle, nan=0.5) / change
    near = np.vstack([_within(scaled[:, view], reach, 3 + int(visits.most), rng) for view in views])
    pair_numbers: Array = np.unique(near @ [len(ranks), 1])
    pairs: Array = np.column_stack(np.divmod(pair_numbers, len(ranks)))
    pairs = pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]]
    distances = _distances(ranks, pairs, change)
    nearest_first = np.argsort(distances, kind="stable")[: np.sum(distances <= reach)]
    return _without_chains(
        pairs[nearest_first], groups, 3 * max(visits.most, np.bincount(groups)[groups].mean())
    )


def _views(fine: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Sets of columns to look through. Some leave out a few, which a gap or a change may have spoilt."""
    measured = rng.permutation(np.flatnonzero(fine))
    if len(measured) >= 2 and not fine.all():
        yield np.arange(len(fine))
    if len(measured) >= 3:
        yield measured
    if len(measured) >= 4:
        yield from (np.setdiff1d(measured, part) for part in np.array_split(measured, min(6, len(measured))))


@dataclass(frozen=True, eq=False)
class _Neighbours:
    """Sampled `rows` with their `others`, nearest first, and how the logarithm of the distance grows."""

    rows: Array
    others: Array
    growth: Array
    strangers: Array  # whether each of the others is not yet known to be the same patient
    dimensions: float

    @classmethod
    def of(cls, ranks: Ranks, groups: Array, rng: np.random.Generator) -> _Neighbours:
        fine, noise = ranks.fine, rng.random(ranks.middle.shape, dtype=np.float32) - 0.5
        # Rounding puts strangers on the same spot, so ties are spread out again and gaps filled at random.
        points = ranks.middle + noise * ranks.tied * fine
        points = _projected(np.where(np.isnan(points), 0.5 + noise * fine, points), rng)
        rows = rng.permutation(len(points))[:_SAMPLED]
        neighbours = _tree(points).query(points[rows], 2 + min(_MOST_VISITS, len(points) // 5))
        distances, others = (np.asarray(part)[:, 1:] for part in neighbours)
        growth = np.diff(np.log(np.maximum(distances, 1e-9)), axis=1)
        # Among strangers in d dimensions, k d times the k-th growth is a standard exponential.
        dimensions = np.log(2) / max(1e-9, np.median(growth * np.arange(1, growth.shape[1] + 1)))
        strangers = groups[others] != groups[rows, None]
        return cls(rows, others, growth, strangers, min(dimensions, fine.sum(), points.shape[1]))

    def before_gaps(self) -> _Visits | None:
        chance = np.exp(-self.dimensions * self.growth.max(axis=1))
        last = np.arange(len(self.rows)), self.growth.argmax(axis=1)
        for level in (1e-2, 1e-3, 1e-4):
            gapped, expected = (chance < level) & self.strangers[last], level * len(self.rows)
            # Both rows of a pair may have been sampled, so only half of them count as evidence.
            if gapped.sum() > 5 * expected and pdtrc(np.ceil(gapped.sum() / 2) - 1, expected) < 1e-4:
                pairs = np.column_stack([self.rows, self.others[last]])[gapped]
                return _Visits(pairs, 2 + float(np.quantile(last[1][gapped], 0.95)))
        return None

    def shared_outcome(self, residuals: Array) -> Array:
        """For each place in the order, the covariance of `residuals`, over that of the further half."""
        products = residuals[self.rows, None] * residuals[self.others] * self.strangers
        covariances = products.mean(axis=0)
        return np.asarray(covariances - max(0, covariances[len(covariances) // 2 :].mean()))


def _sharing_outcomes(
    ranks: Ranks, y: Array, searches: list[_Neighbours], rng: np.random.Generator
) -> _Visits | None:
    """Visits that differ too much to leave a gap."""
    points = np.nan_to_num(ranks.middle, nan=0.5)
    if not 10 <= y.sum() <= len(y) - 10:
        return None
    residuals = _residuals(points, y) / y.std()
    search = max(searches, key=lambda one: one.shared_outcome(residuals)[0])
    excess = search.shared_outcome(residuals)
    # Chance goes by the rarer outcome, and mutual neighbours count twice.
    error = np.sqrt(2 / len(search.rows) + 0.5 / (len(search.rows) * min(y.mean(), 1 - y.mean())))
    if excess[0] < max(0.15, 3.5 * error):
        return None
    visits = 1 + max(1, excess[: len(excess) // 2].sum() / excess[0])
    typical = int(visits / 2)  # the place of a neighbour that is a middling visit
    pairs = np.column_stack([search.rows, search.others[:, typical - 1]])
    for _ in range(3):  # better pairs give a better measure, and that gives better pairs
        scaled = _projected(points / _usual_change(ranks, pairs, 0.6), rng)
        pairs[:, 1] = np.ravel(_tree(scaled).query(scaled[search.rows], [typical + 1])[1])
    return _Visits(pairs, visits)


def _residuals(points: Array, y: Array) -> Array:
    """What a smooth trend in the columns leaves of the outcome."""
    centred = points.astype(float) - 0.5
    terms = np.column_stack([np.ones(len(y)), centred, centred**2, centred**3])
    penalty = 0.1 * np.diag(np.arange(terms.shape[1]) > 0)
    return np.asarray(y - np.clip(terms @ np.linalg.solve(terms.T @ terms + penalty, terms.T @ y), 0, 1))


def _usual_change(ranks: Ranks, pairs: Array, share: float) -> Array:
    """What that share of the pairs stays within, by column, and a little more in case it is nothing."""
    seen = [column[~np.isnan(column)] for column in ranks.differences(pairs).T]
    return np.array([0.01 + np.quantile(column, share) if len(column) else 1 for column in seen])


def _within(points: Array, reach: float, count: int, rng: np.random.Generator) -> Array:
    """Each row with up to `count` of its nearest, where they could lie within reach."""
    limit = 1.5 * np.sqrt(reach * points.shape[1]) + 1e-6
    points = _projected(points, rng)
    _, others = _tree(points).query(points, count, eps=1, distance_upper_bound=limit)
    pairs = np.column_stack([np.repeat(np.arange(len(points)), count), np.ravel(others)])
    return np.sort(pairs[pairs[:, 1] < len(points)], axis=1)


def _distances(ranks: Ranks, pairs: Array, change: Array) -> Array:
    """The mean squared difference, in usual changes, over the columns that both rows have."""
    squares = np.minimum((ranks.differences(pairs) / change) ** 2, _FAR)
    shared = (~np.isnan(squares)).sum(axis=1)
    mean = np.nansum(squares, axis=1) / np.maximum(1, shared)
    return np.asarray(np.where(shared > np.median(shared) / 2, mean, _FAR) if len(pairs) else mean)


def _without_chains(pairs: Array, groups: Array, largest: float) -> Array:
    """The pairs, taken in order, that keep every set small. In a crowd, strangers would all join up."""
    from scipy.cluster.hierarchy import DisjointSet

    sets, kept = DisjointSet(range(len(groups))), []
    for a, b in sharing(groups).tolist():
        sets.merge(a, b)
    for a, b in pairs.tolist():
        if sets.subset_size(a) + sets.subset_size(b) <= largest and sets.merge(a, b):
            kept.append((a, b))
    return np.array(kept, dtype=int).reshape(-1, 2)


def _projected(points: Array, rng: np.random.Generator) -> Array:
    """A random projection keeps distances roughly as they are, and a tree of few dimensions stays quick."""
    dimensions = 24 if len(points) <= 3000 else 10 if len(points) <= 30_000 else 8
    if points.shape[1] <= dimensions:
        return points
    basis = np.linalg.qr(rng.normal(size=(points.shape[1], dimensions)))[0]
    return np.asarray(points @ basis * np.sqrt(points.shape[1] / dimensions))


def _tree(points: Array) -> KDTree:
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
