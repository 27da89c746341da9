"""Steps and base learners that are fitted together on the same rows."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Model, Step
from diarisk.models.crossfit import fitted_part

E = TypeVar("E", bound=BaseEstimator)


def seeded(estimator: E, seed: int) -> E:
    copy: E = clone(estimator)
    copy.set_params(**{name: seed for name in copy.get_params() if name.endswith("random_state")})
    return copy


@dataclass(eq=False, repr=False)
class Panel(Model):
    """The steps run once for all the learners. `log_odds` has a column for each learner."""

    steps: list[Step]
    learners: dict[str, Model]

    def learn(self, sample: Sample) -> None:
        self.steps_ = []
        for step in self.steps:
            self.steps_.append(fitted_part(step, sample))
            sample = self.steps_[-1].prepare(sample)
        self.learners_ = {name: fitted_part(learner, sample) for name, learner in self.learners.items()}

    def prepared(self, values: Array) -> Array:
        for step in self.steps_:
            values = step.apply(values)
        return values

    def log_odds(self, values: Array) -> Array:
        values = self.prepared(values)
        return np.column_stack([learner.log_odds(values) for learner in self.learners_.values()])
