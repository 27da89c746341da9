"""The weights by which rows are judged: a survey's, then those for leaving, or for a prevalence."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from diarisk.data.cohort.predictors import varying
from diarisk.data.sample import Feature, Sample
from diarisk.data.weights import Weights, at_prevalence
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
    return cross_fitted_weights(
        replace(sample, values=values, features=features).columns(np.flatnonzero(varying(values)))
    )
