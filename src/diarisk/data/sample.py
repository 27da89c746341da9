"""What estimators learn from: one number for each predictor of each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Feature:
    """A predictor's name and, if it is a category, its levels in the order of their codes."""

    name: str
    levels: tuple[str, ...] = ()


class Ending(IntEnum):
    """How a row stood at the horizon. A yes/no outcome has only the first two."""

    FOLLOWED = 0
    CASE = 1
    COMPETING = 2
    LEFT = 3


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Each row's `Ending`, and the `years` until it, which stop at the `horizon`."""

    years: Array
    ending: Array
    horizon: float

    def rows(self, index: Array) -> Self:
        return replace(self, years=self.years[index], ending=self.ending[index])

    @property
    def left(self) -> Array:
        return np.asarray(self.ending == Ending.LEFT)


@dataclass(frozen=True, eq=False)
class Design:
    """Each row's cluster and stratum in a survey.

    `stratum_size` counts the clusters in the row's stratum over the whole survey, so that any subgroup
    still knows of those in which it has nobody.
    """

    cluster: Array
    stratum: Array
    stratum_size: Array

    def rows(self, index: Array) -> Self:
        return type(self)(self.cluster[index], self.stratum[index], self.stratum_size[index])


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows with their outcomes.

    `values` holds floats: a measurement, a category's code, or NaN for missing. `y` is 1 for disease.
    Rows that share a number in `groups` belong to one patient. `weight` is how many people each row stands
    for, on any scale, and is 1 by default. With a `follow_up`, `y` is 1 for disease by the horizon, and says
    nothing of those who left before it.
    """

    values: Array
    y: Array
    groups: Array
    features: tuple[Feature, ...]
    weight: Array = field(default_factory=lambda: np.empty(0))
    design: Design | None = None
    follow_up: FollowUp | None = None

    def __post_init__(self) -> None:
        if not len(self.weight):
            object.__setattr__(self, "weight", np.ones(len(self.y)))

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, index: Array) -> Self:
        return replace(
            self,
            values=self.values[index],
            y=self.y[index],
            groups=self.groups[index],
            weight=self.weight[index],
            design=self.design and self.design.rows(index),
            follow_up=self.follow_up and self.follow_up.rows(index),
        )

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
    def ending(self) -> Array:
        return self.follow_up.ending if self.follow_up else self.y

    @property
    def known(self) -> Array:
        """The rows whose outcome is known."""
        return ~self.follow_up.left if self.follow_up else np.ones(len(self), dtype=bool)

    @property
    def rarer_class(self) -> int:
        return rarer_class(self.y[self.known], self.groups[self.known])

    @property
    def is_weighted(self) -> bool:
        return bool((self.weight != self.weight[0]).any())

    @property
    def uneven_weight(self) -> Array | None:
        """For a library's `sample_weight`, to which equal weights are not always the same as none."""
        return self.weight if self.is_weighted else None

    @property
    def prevalence(self) -> float:
        """The share of cases among the people whom the rows stand for."""
        return float(np.average(self.y, weights=self.weight))


def rarer_class(y: Array, groups: Array) -> int:
    """How many patients have the less common outcome."""
    return min(len(np.unique(groups[y == label])) for label in (0, 1))
