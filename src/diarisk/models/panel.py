"""Steps and base learners that are fitted together on the same rows."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator, clone

from diarisk.data.sample import Array, Sample
from diarisk.models.base import Model, Step
from diarisk.models.crossfit import fitted_or_reused
from diarisk.models.summary import Table
from diarisk.scoring.parts.composite import Members


def seeded[E: BaseEstimator](estimator: E, seed: int) -> E:
    copy: E = clone(estimator)
    copy.set_params(**{name: seed for name in copy.get_params() if name.endswith("random_state")})
    return copy


@dataclass(eq=False, repr=False)
class Panel(Model):
    """The steps run once for all the learners. `log_odds` has a column for each learner."""

    takes_weights = True
    steps: list[Step]
    learners: dict[str, Model]

    def learn(self, sample: Sample) -> None:
        self.steps_ = []
        for step in self.steps:
            self.steps_.append(fitted_or_reused(step, sample))
            sample = self.steps_[-1].prepare(sample)
        self.members_ = Members(
            tuple(step.part for step in self.steps_ if step.part is not None),
            {name: fitted_or_reused(learner, sample).part for name, learner in self.learners.items()},
        )

    def log_odds(self, values: Array) -> Array:
        return self.members_.log_odds(values)

    def tables(self) -> list[Table]:
        return [table for step in self.steps_ for table in step.tables()]
