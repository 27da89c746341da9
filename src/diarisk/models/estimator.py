"""The scikit-learn face that every estimator shares: `fit` on a raw table, and the parameters."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from diarisk.data.cohort.identifiers import id_codes, patient_ids
from diarisk.data.cohort.links import linked, sharing
from diarisk.data.cohort.predictors import Predictors
from diarisk.data.outcome import Outcome
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import read_columns
from diarisk.errors import DiariskError, unknown
from diarisk.models.summary import Table


class Estimator(BaseEstimator):  # type: ignore[misc]
    takes_weights: ClassVar[bool] = False  # if not, it learns from rows that are drawn by their weights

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
        self.learn(self._read(X, y, groups))
        return self

    def _read(self, X: Any, y: Any, groups: Any) -> Sample:
        """The training rows as numbers. It records how they were read."""
        table, y = _table(X), column_or_1d(y if y is None else np.asarray(y), warn=True)
        if len(y) != len(table) or (groups is not None and len(groups) != len(table)):
            raise DiariskError("X, y and groups must have the same number of rows.")
        outcome = _read_outcome(pd.Series(y, name="y"))
        self.classes_ = y[[np.argmin(outcome), np.argmax(outcome)]]
        self.n_features_in_ = table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in table.columns):
            self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        table = with_clean_names(table)
        patients = np.arange(len(y))
        if groups is not None:
            patients = linked(len(y), [sharing(id_codes(patient_ids(pd.Series(np.asarray(groups)))))])
        predictors = Predictors.of_every_column(table, patients)
        self.columns_, self.headings_ = predictors.columns, list(table.columns)
        self.by_name_ = isinstance(X, pd.DataFrame)
        return Sample(predictors.values, outcome, patients, predictors.features)

    def _values(self, X: Any) -> Array:
        """Read new rows, by name if they and the training rows are DataFrames. An unseen level is a gap."""
        check_is_fitted(self, "columns_")
        table = _table(X)
        if not (isinstance(X, pd.DataFrame) and self.by_name_):
            if table.shape[1] != self.n_features_in_:
                raise DiariskError(
                    f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            table = table.set_axis(self.headings_, axis=1)
        values = read_columns(self.columns_, table)
        unreadable = np.isinf(values)
        for j in np.flatnonzero(unreadable.any(axis=0)):
            if not self.columns_[j].levels:
                raise DiariskError(f"{self.columns_[j].name} holds values that are not plain numbers.")
        values[unreadable] = np.nan
        return values

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. An estimator in a dict is reached by its key, as in `learners__catboost__depth`."""
        params: dict[str, Any] = super().get_params(deep)
        for path, member in self._named_members().items() if deep else ():
            params |= {path: member} | {f"{path}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, under the names that `get_params` gives."""
        own = super().get_params(deep=False)
        keyed = {
            key: params.pop(key)
            for key in sorted(params)
            if "__" in key and isinstance(own.get(key.split("__")[0]), dict)
        }
        super().set_params(**params)
        for path, value in keyed.items():
            parameter, name, *rest = path.split("__", 2)
            if name not in (members := getattr(self, parameter)):
                raise unknown(f"entry of {parameter}", name, members)
            if rest:
                members[name].set_params(**{rest[0]: value})
            else:
                setattr(self, parameter, members | {name: value})
        return self

    def _named_members(self) -> dict[str, BaseEstimator]:
        return {
            f"{parameter}__{name}": member
            for parameter, members in super().get_params(deep=False).items()
            if isinstance(members, dict)
            for name, member in members.items()
            if isinstance(member, BaseEstimator)
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(
        check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
    )


def _read_outcome(labels: pd.Series) -> Array:
    try:
        outcome = Outcome.of(labels, None, "existing").read(labels)
    except DiariskError as error:
        raise DiariskError(
            "Only binary classification is supported. y must hold both classes, as 0/1, false/true or "
            "no/yes: not one class, nor continuous values. Try y == 'label'."
        ) from error
    if np.isnan(outcome).any():
        raise DiariskError("y has missing values. Leave those rows out.")
    return outcome.astype(int)
