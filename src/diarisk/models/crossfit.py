"""The one way to fit a model on some rows and score it on the others."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import joblib
import numpy as np
from cachetools import LRUCache
from sklearn.base import clone

from diarisk.data.sample import Array, Sample
from diarisk.data.weights import drawn_by_weight
from diarisk.errors import DiariskError
from diarisk.models.base import Model
from diarisk.models.estimator import Estimator
from diarisk.models.folds import Fold
from diarisk.parallel import in_parallel, is_reusing

_CACHE_BYTES = 256 * 2**20
_cache: LRUCache[str, bytes] = LRUCache(_CACHE_BYTES, getsizeof=len)


def fitted[E: Estimator](estimator: E, sample: Sample) -> E:
    """A fresh copy that has learnt from the sample."""
    copy: E = clone(estimator)
    copy.learn(sample if copy.takes_weights else drawn_by_weight(sample))
    return copy


def fitted_or_reused[E: Estimator](estimator: E, sample: Sample) -> E:
    """`fitted` for a step or a base learner: these can be reused, and can be given bad settings."""
    key = joblib.hash((repr(type(estimator)), estimator.get_params(), sample)) if is_reusing() else None
    if key and (stored := _cache.get(key)):
        earlier: E = pickle.loads(stored)
        return earlier
    try:
        copy = fitted(estimator, sample)
    except (ValueError, TypeError) as error:
        raise DiariskError(f"{type(estimator).__name__} could not be fitted: {error}") from error
    if key and len(content := pickle.dumps(copy)) < _CACHE_BYTES:
        _cache[key] = content
    return copy


def cross_fit[M: Model, T](
    model: M, sample: Sample, folds: Sequence[Fold], score: Callable[[M, Sample], T]
) -> Iterator[T]:
    """Fit the model afresh on each fold's training rows, and yield `score` of it on the test rows."""
    return in_parallel([partial(_fit_and_score, model, sample, fold, score) for fold in folds])


def _fit_and_score[M: Model, T](model: M, sample: Sample, fold: Fold, score: Callable[[M, Sample], T]) -> T:
    return score(fitted(model, sample.rows(fold.train)), sample.rows(fold.test))


def out_of_fold(model: Model, sample: Sample, folds: Sequence[Fold]) -> Array:
    """Each row's log-odds from the fit that did not see it."""
    scores = np.concatenate(list(cross_fit(model, sample, folds, _log_odds)))
    tested: Array = np.concatenate([fold.test for fold in folds])
    return np.asarray(scores[tested.argsort()])


def _log_odds(model: Model, test: Sample) -> Array:
    return model.log_odds(test.values)
