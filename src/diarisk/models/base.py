"""What a learner or a step extends.

`learn` takes numbers that have been read once, and leaves what it has learnt in `part_`, which scores.
"""

from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin

from diarisk.data.sample import Array, Sample
from diarisk.errors import DiariskError, counted, listing
from diarisk.models.estimator import Estimator
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.parts.base import Risk, Transform

LEAST_RISK = 1e-4  # for learners that can say 0 or 1


class Model(ClassifierMixin, Estimator):  # type: ignore[misc]
    """An estimator of risk."""

    gives_risks: ClassVar[bool] = True
    holds_rows: ClassVar[bool] = False
    threshold_: float = 0.5
    part_: Risk

    def log_odds(self, values: Array) -> Array:
        return self.part_.log_odds(values)

    @property
    def part(self) -> Risk:
        """What is stored. A learner that has a `log_odds` of its own is stored whole."""
        return self.part_ if type(self).log_odds is Model.log_odds else cast(Risk, self)

    def predict_proba(self, X: Any) -> Array:
        """Two columns: the probability of no disease, then the risk."""
        risk = expit(self.log_odds(self._values(X)))
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> Array:
        """The class of disease where the risk reaches `threshold_`. A row with no value is an error."""
        values = self._values(X)
        empty = np.flatnonzero(np.isnan(values).all(axis=1))
        if len(empty) and not all(column.is_tick_box for column in self.columns_):
            raise DiariskError(
                f"X has {counted(len(empty), 'row')} with no value, at position {listing(empty, 8)}. "
                "Such a row is neither positive nor negative: leave it out."
            )
        return np.asarray(
            self.classes_[is_flagged(expit(self.log_odds(values)), self.threshold_).astype(int)]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class Step(Estimator):
    """Work on the rows before the learners see them."""

    part_: Transform | None = None

    def apply(self, values: Array) -> Array:
        """The step for any rows."""
        return self.part_.apply(values) if self.part_ else values

    @property
    def part(self) -> Transform | None:
        """What is stored, if the step changes rows that are scored."""
        return self.part_ if type(self).apply is Step.apply else cast(Transform, self)

    def prepare(self, sample: Sample) -> Sample:
        """The step for the rows that it learnt from."""
        return replace(sample, values=self.apply(sample.values))

    def transform(self, X: Any) -> Array:
        return self.apply(self._values(X))
