"""The weights by which rows are judged: a survey's, then those for leaving, or for a prevalence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from diarisk.data.cohort.predictors import varying
from diarisk.data.cohort.reach import groups_out_of_reach
from diarisk.data.findings import raise_first_stop
from diarisk.data.sample import Feature, Sample
from diarisk.data.weights import Weights, at_prevalence
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels
from diarisk.models.censoring import cross_fitted_weights


def judging_weights(sample: Sample, labels: Mapping[str, Labels], prevalence: float | None) -> Weights:
    """Leaving is modelled on the predictors and on `labels`, so that it is allowed for in each subgroup."""
    if not sample.follow_up:
        weight = at_prevalence(sample.weight, sample.y, prevalence)
        return Weights(weight, weight)
    others = {name: grouping for name, grouping in labels.items() if name not in sample.names}
    values = np.column_stack([sample.values, *(grouping.codes for grouping in others.values())])
    features = (
        *sample.features,
        *(Feature(name, tuple(grouping.names)) for name, grouping in others.items()),
    )
    described = replace(sample, values=values, features=features).columns(np.flatnonzero(varying(values)))
    raise_first_stop(groups_out_of_reach(described))
    return cross_fitted_weights(described)


def on_common_weights(losses: Sequence[Estimate], scored: Sequence[Predictions]) -> list[Estimate]:
    """The log losses of models of one cohort, each moved to where the mean of their weights puts it.

    Weights for leaving differ with the predictors, and a worse model can look better under its own.
    """
    if all(one.known.all() for one in scored):
        return list(losses)
    rows, weights = (np.concatenate([getattr(one, name) for one in scored]) for name in ("row", "weight"))
    common = np.bincount(rows, weights) / np.maximum(np.bincount(rows), 1)
    moves = [
        point_values(replace(one, weight=common[one.row]))["log_loss"] - point_values(one)["log_loss"]
        for one in scored
    ]
    return [Estimate(*(end + move for end in loss)) for loss, move in zip(losses, moves, strict=True)]
