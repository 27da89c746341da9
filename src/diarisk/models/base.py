"""The scikit-learn face that every estimator shares.

`fit` and `predict_proba` take a raw table. Inside a recipe, estimators call each other through `learn`,
on numbers that have been read once. `learn` leaves what it has learnt in `part_`, which does the scoring.
"""

from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from diarisk.data.cohort.kinds import Kind, kind_of
from diarisk.data.cohort.roles import read_strictly
from diarisk.data.column import Column
from diarisk.data.outcome import Outcome
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import read_columns
from diarisk.errors import DiariskError
from diarisk.models.summary import Table
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.parts.base import Risk, Transform

LEAST_RISK = 1e-4  # for learners that can say 0 or 1


class Estimator(BaseEstimator):  # type: ignore[misc]
    def learn(self, sample: Sample) -> None:
        raise NotImplementedError

    @property
    def words(self) -> str:
        """Its name in the methods paragraph."""
        return type(self).__name__

    def tables(self) -> list[Table]:
        """What it has to show in a report, once it has learnt."""
        return []

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from a table of mixed columns, missing values and all.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, predictors)
        y : array of 0/1, false/true or no/yes
            Other labels are refused, as it would be a guess which of them means disease.
        groups : array, optional
            A patient id for each row. A patient's rows stay on one side of every inner split.
        """
        table, y = with_clean_names(pd.DataFrame(X)), column_or_1d(np.asarray(y))
        labels = pd.Series(y, name="y")
        if len(labels) != len(table) or (groups is not None and len(groups) != len(table)):
            raise DiariskError("X, y and groups must have the same number of rows.")
        outcome = _read_outcome(labels)
        self.classes_ = y[[np.argmin(outcome), np.argmax(outcome)]]
        self.columns_ = tuple(_column(name, table[name]) for name in table.columns)
        self.n_features_in_ = len(self.columns_)
        values = np.column_stack([read_strictly(column, table[column.name]) for column in self.columns_])
        patients = np.arange(len(table)) if groups is None else pd.factorize(np.asarray(groups))[0]
        patients = np.where(patients < 0, len(table) + np.arange(len(table)), patients)
        self.learn(Sample(values, outcome, patients, tuple(column.feature for column in self.columns_)))
        return self

    def _values(self, X: Any) -> Array:
        """Read new rows. A category that training did not see counts as missing."""
        check_is_fitted(self, "columns_")
        table = pd.DataFrame(X)
        if not isinstance(X, pd.DataFrame) and table.shape[1] != self.n_features_in_:
            raise DiariskError(f"X has {table.shape[1]} columns, but training had {self.n_features_in_}.")
        values = read_columns(self.columns_, table)
        for column, read in zip(self.columns_, values.T, strict=True):
            if not column.levels and np.isinf(read).any():
                raise DiariskError(f"{column.name} holds values that are not plain numbers.")
        return np.where(np.isinf(values), np.nan, values)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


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
        flagged = is_flagged(self.predict_proba(X)[:, 1], self.threshold_)
        return np.asarray(self.classes_[flagged.astype(int)])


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
        return Sample(self.apply(sample.values), sample.y, sample.groups, sample.features)

    def transform(self, X: Any) -> Array:
        return self.apply(self._values(X))


def _read_outcome(labels: pd.Series) -> Array:
    try:
        outcome = Outcome.of(labels, None, "existing").read(labels)
    except DiariskError as error:
        raise DiariskError(
            "y must hold both classes, as 0/1, false/true or no/yes. Try y == 'label'."
        ) from error
    if np.isnan(outcome).any():
        raise DiariskError("y has missing values. Leave those rows out.")
    return outcome.astype(int)


def _column(name: str, cells: pd.Series) -> Column:
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if not declared and (cells.dtype.kind in "biuf" or kind_of("", cells) == Kind.NUMBER):
        return Column(name)
    return Column(name, is_date=True) if cells.dtype.kind == "M" else Column(name).with_levels(cells)
