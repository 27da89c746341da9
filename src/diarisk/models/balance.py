"""SMOTE. It adds training rows only: rows to be scored pass through untouched."""

from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.sample import Sample
from diarisk.models.base import Step
from diarisk.models.encoding import encoding_of
from diarisk.models.learners.classic import TIE_MARGIN
from diarisk.scoring.parts.classic import nearest


@dataclass(eq=False, repr=False)
class Smote(Step):
    """Evens the classes with rows made between a row of the rarer class and one of its neighbours.

    A category, or a value that either row lacks, comes from the nearer of the two. A made row has the weight
    of the row that it starts from.
    """

    words = "SMOTE"
    takes_weights = True
    neighbours: int = 5
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        if self.neighbours < 1:
            raise ValueError("neighbours must be 1 or more.")
        self.rarer_ = int(sample.y.mean() < 0.5)

    def prepare(self, sample: Sample) -> Sample:
        rng = np.random.default_rng(self.random_state)
        rare = np.flatnonzero(sample.y == self.rarer_)
        points = encoding_of(sample, "standard")(sample.values[rare])
        near = nearest(points, points, min(self.neighbours + 1, len(rare)), TIE_MARGIN)
        start = rng.integers(len(rare), size=len(sample) - 2 * len(rare))
        end = near[start, np.argmax(rng.random(near[start].shape) * (near[start] != start[:, None]), axis=1)]
        first, second, along = (
            sample.values[rare[start]],
            sample.values[rare[end]],
            rng.random((len(start), 1)),
        )
        between = first + along * (second - first)
        made = np.where(sample.categorical | np.isnan(between), np.where(along < 0.5, first, second), between)
        grown = sample.rows(np.append(np.arange(len(sample)), rare[start]))
        return replace(grown, values=np.vstack([sample.values, made]))
