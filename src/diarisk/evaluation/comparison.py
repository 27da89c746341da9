"""Paired comparisons of models that were scored on the same patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.cohort.links import linked, sharing
from diarisk.data.sample import Array
from diarisk.evaluation.bootstrap import Draws, Metrics, bootstrap
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.significance import delong_test, mcnemar


@dataclass(frozen=True)
class Comparison:
    """One model minus another. A p is NaN where its test does not apply."""

    difference: Metrics
    delong_p: float = np.nan
    mcnemar_p: float = np.nan

    @classmethod
    def of(cls, draws: Draws, ours: Sequence[Predictions], theirs: Sequence[Predictions]) -> Comparison:
        """The tests use the first repeat. They allow for no repeated visits, weights or sweep."""
        a, b = (
            first.where(np.argsort(first.row)) for first in (ours[0].repeats()[0], theirs[0].repeats()[0])
        )
        independent = np.array_equal(a.row, b.row) and len(np.unique(a.group)) == len(a) and a.rarer_class > 1
        if not independent or not a.is_simple or len(ours) > 1 or len(theirs) > 1:
            return cls(draws.estimates())
        return cls(
            draws.estimates(),
            delong_test(a.y, a.risk, b.risk)[1],
            mcnemar(a.flagged == a.y, b.flagged == b.y),
        )


def same_rows(a: Predictions, b: Predictions) -> bool:
    """Whether two sets of scores from one cohort cover the same rows, with the same weights.

    Weights for leaving are estimates, which differ with the predictors, so they are not held to that.
    """
    (rows_a, at_a), (rows_b, at_b) = np.unique(a.row, return_index=True), np.unique(b.row, return_index=True)
    return np.array_equal(rows_a, rows_b) and (
        not a.known.all() or np.allclose(a.weight[at_a], b.weight[at_b])
    )


def compare(
    a: Sequence[Predictions], b: Sequence[Predictions], benefit_at: float, resamples: int = 1000
) -> Comparison:
    """`a` minus `b`, each given as its candidates, both under the mean of their weights and `a`'s design.

    Rows that either groups together are drawn together.
    """

    def by_row(name: str) -> Array:
        both = np.full((2, a[0].row.max() + 1), -1, dtype=getattr(a[0], name).dtype)
        both[0, a[0].row], both[1, b[0].row] = getattr(a[0], name), getattr(b[0], name)
        return both

    shared = {"group": linked(a[0].row.max() + 1, list(map(sharing, by_row("group"))))}
    shared |= {name: by_row(name).mean(axis=0) for name in ("weight", "baseline_weight")}
    shared |= {name: by_row(name)[0] for name in ("cluster", "stratum", "stratum_size")}
    a, b = (
        [
            replace(one, **{name: values[one.row] for name, values in shared.items()}).with_benefit_at(
                benefit_at
            )
            for one in side
        ]
        for side in (a, b)
    )
    draws = bootstrap({"a": a, "b": b}, resamples, 0)
    return Comparison.of(draws["a"] - draws["b"], a, b)
