"""All that is measured from a set of predictions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from diarisk.data.sample import FollowUp
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics, bootstrap, with_binomial_limits
from diarisk.evaluation.comparison import Comparison
from diarisk.evaluation.curves import Curves, curves
from diarisk.evaluation.incidence import RiskGroup, risk_groups
from diarisk.evaluation.pooling import Pooled, pooled_over
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.scores import Points, ScoreResult, beside_model
from diarisk.evaluation.subgroups import Labels, Subgroup, by_subgroup
from diarisk.evaluation.within_sites import auroc_within
from diarisk.parallel import in_parallel


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`candidates` holds the model's predictions, then those of the trials that it beat, if it won a sweep.

    `learners` are the base learners and plain logistic regression. `rivals` has their metrics, and
    `against` the model minus each. `within` has the AUROC within the levels of each site column.
    `risk_groups` is empty unless there is a `horizon`, in years. `pooled` is by site column, then by metric.
    """

    candidates: list[Predictions]
    learners: dict[str, Predictions]
    metrics: Metrics
    rivals: dict[str, Metrics]
    against: dict[str, Comparison]
    curves: Curves
    subgroups: list[Subgroup]
    scores: list[ScoreResult]
    within: dict[str, Estimate]
    horizon: float | None
    risk_groups: list[RiskGroup]
    pooled: dict[str, dict[str, Pooled]]

    @property
    def scored(self) -> Predictions:
        return self.candidates[0]


def evaluate(
    predictions: Mapping[str, Sequence[Predictions]],
    labels: Mapping[str, Labels],
    points: Sequence[Points] = (),
    resamples: int = 1000,
    seed: int = 0,
    sites: Collection[str] = (),
    follow_up: FollowUp | None = None,
    pool_by: Collection[str] = (),
) -> Evaluation:
    """`predictions` has the model's candidates under "model", and those of each rival under its name.

    `sites` names those of the `labels` that may be sites, and `pool_by` those that the model had not seen.
    """
    model = list(predictions["model"])
    jobs: list[Callable[[], Any]] = [
        partial(bootstrap, predictions, resamples, seed),
        partial(curves, model[0], seed),
        partial(by_subgroup, model, labels, resamples, seed),
        *(partial(beside_model, score, model, resamples, seed) for score in points),
    ]
    draws, drawn, subgroups, *scores = in_parallel(jobs)
    metrics = {
        name: with_binomial_limits(draws[name].estimates(), predictions[name][0]) for name in predictions
    }
    own = metrics.pop("model")
    against = {
        name: Comparison.of(draws["model"] - draws[name], model, predictions[name]) for name in metrics
    }
    return Evaluation(
        model,
        {name: predictions[name][0] for name in metrics},
        own,
        metrics,
        against,
        drawn,
        subgroups,
        scores,
        {name: auroc_within(model, labels[name], resamples, seed) for name in sites},
        follow_up.horizon if follow_up else None,
        risk_groups(model[0], follow_up, seed) if follow_up else [],
        {
            name: pooled_over(model[0], labels[name], [group for group in subgroups if group.column == name])
            for name in pool_by
        },
    )
