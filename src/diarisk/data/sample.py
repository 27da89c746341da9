"""What estimators learn from: one number for each predictor of each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Feature:
    """A predictor's name and, if it is a category, its levels in the order of their codes."""

    name: str
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows with their outcomes.

    `values` holds floats: a measurement, a category's code, or NaN for missing. `y` is 1 for disease.
    Rows that share a number in `groups` belong to one patient.
    """

    values: Array
    y: Array
    groups: Array
    features: tuple[Feature, ...]

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, index: Array) -> Self:
        return replace(self, values=self.values[index], y=self.y[index], groups=self.groups[index])

    def columns(self, index: Sequence[int] | Array) -> Self:
        return replace(self, values=self.values[:, index], features=tuple(self.features[j] for j in index))

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def categorical(self) -> Array:
        return np.array([bool(feature.levels) for feature in self.features])

    @property
    def patients(self) -> int:
        return len(np.unique(self.groups))

    @property
    def one_row_each(self) -> Array:
        """A row of each patient. It is drawn at random, as first visits differ from later ones."""
        order = np.random.default_rng(0).permutation(len(self))
        return order[np.unique(self.groups[order], return_index=True)[1]]

    @property
    def rarer_class(self) -> int:
        return rarer_class(self.y, self.groups)


def rarer_class(y: Array, groups: Array) -> int:
    """How many patients have the less common outcome."""
    return min(len(np.unique(groups[y == label])) for label in (0, 1))
