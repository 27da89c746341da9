"""Several frozen models on the same rows of another cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.sample import Array
from diarisk.errors import DiariskError
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Draws, Metrics, bootstrap, percentiles, with_binomial_limits
from diarisk.evaluation.comparison import Comparison
from diarisk.evaluation.curves import Curves, curves
from diarisk.evaluation.metrics import TITLES
from diarisk.evaluation.other_cohort import OtherCohort
from diarisk.evaluation.predictions import Predictions


@dataclass(frozen=True)
class Reclassified:
    """Rows that a model flags and the reference does not (`up`), and the reverse, each at its own threshold.

    `net` is the weighted net reclassification index: the change in sensitivity plus that in specificity.
    """

    cases_up: int
    cases_down: int
    others_up: int
    others_down: int
    net: Estimate


@dataclass(frozen=True, eq=False)
class HeadToHead:
    """By each model's label. `against` and `reclassified` set each but the first against the first."""

    scored: dict[str, Predictions]
    metrics: dict[str, Metrics]
    curves: dict[str, Curves]
    against: dict[str, Comparison]
    reclassified: dict[str, Reclassified]


def in_common(cohorts: Sequence[OtherCohort], chosen: Sequence[Array]) -> list[Array]:
    """For one table as several models read it: which rows of each reading were chosen in every one."""
    if any(cohort.weighting != cohorts[0].weighting for cohort in cohorts):
        raise DiariskError(
            "The models remember different horizons, or different follow-up or survey columns. Name this "
            "cohort's with --time, --competing, --weight, --cluster and --strata."
        )
    places = [cohort.flow.positions[rows] for cohort, rows in zip(cohorts, chosen, strict=True)]
    shared, times = np.unique(np.concatenate(places), return_counts=True)
    common = [np.isin(cohort.flow.positions, shared[times == len(cohorts)]) for cohort in cohorts]
    outcomes = [cohort.flow.y[rows] for cohort, rows in zip(cohorts, common, strict=True)]
    if not all(np.array_equal(outcomes[0], y) for y in outcomes):
        raise DiariskError(
            "The models read different outcomes from this cohort. Name one with --target and --positive."
        )
    return common


def head_to_head(scored: dict[str, Predictions]) -> HeadToHead:
    """The predictions cover the same rows in the same order. Net benefit is at the first one's threshold."""
    (reference, first), *_ = scored.items()
    weights = {
        name: np.mean([getattr(one, name) for one in scored.values()], axis=0)
        for name in ("weight", "baseline_weight")
    }
    first = replace(first, **weights).with_benefit_at(first.threshold)
    scored = {label: replace(first, risk=one.risk, threshold=one.threshold) for label, one in scored.items()}
    draws = bootstrap({label: [one] for label, one in scored.items()}, 1000, 0)
    gaps = {label: draws[label] - draws[reference] for label in scored if label != reference}
    return HeadToHead(
        scored,
        {label: with_binomial_limits(draws[label].estimates(), one) for label, one in scored.items()},
        {label: curves(one) for label, one in scored.items()},
        {label: Comparison.of(gap, [scored[label]], [first]) for label, gap in gaps.items()},
        {label: _reclassified(scored[label], first, gap) for label, gap in gaps.items()},
    )


def _reclassified(ours: Predictions, reference: Predictions, gap: Draws) -> Reclassified:
    up, down = ours.flagged & ~reference.flagged, reference.flagged & ~ours.flagged
    cases, others = ours.y == 1, ours.known & (ours.y == 0)
    both = [list(TITLES).index(name) for name in ("sensitivity", "specificity")]
    return Reclassified(
        cases_up=int(np.sum(cases & up)),
        cases_down=int(np.sum(cases & down)),
        others_up=int(np.sum(others & up)),
        others_down=int(np.sum(others & down)),
        net=Estimate(float(gap.values[both].sum()), *percentiles(gap.draws[both].sum(axis=0)).tolist()),
    )
