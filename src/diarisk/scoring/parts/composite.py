"""Parts that are made of other parts."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.errors import DiariskError
from diarisk.scoring.parts.base import Combination, Part, Risk, Transform

_BLOCK = 2048  # rows; a block that stays in the cache is scored fastest


class WithMembers(Risk):
    """A risk that comes with those of its members."""

    def log_odds(self, values: Array) -> Array:
        return self.all_log_odds(values)[:, 0]


@dataclass(frozen=True, eq=False)
class Members(Part, kind="members"):
    """Learners that share their steps. `log_odds` has a column for each."""

    steps: tuple[Transform, ...]
    learners: dict[str, Risk]

    def prepared(self, values: Array) -> Array:
        for step in self.steps:
            values = step.apply(values)
        return values

    def log_odds(self, values: Array) -> Array:
        values = self.prepared(values)
        return np.column_stack([learner.log_odds(values) for learner in self.learners.values()])


@dataclass(frozen=True, eq=False)
class Ensemble(WithMembers, kind="ensemble"):
    """Each member's log-odds are calibrated by its slope and intercept, and then they are combined."""

    members: Members
    slopes: Array
    intercepts: Array
    combination: Combination

    def all_log_odds(self, values: Array) -> Array:
        scores = np.empty((len(values), 1 + len(self.slopes)))
        for start in range(0, len(values), _BLOCK):
            rows = slice(start, start + _BLOCK)
            scores[rows, 1:] = members = self.members.log_odds(values[rows]) * self.slopes + self.intercepts
            scores[rows, 0] = self.combination.log_odds(members, values[rows])
        return scores


@dataclass(frozen=True, eq=False)
class ByLevel(WithMembers, kind="by_level"):
    """The level of the predictor `name`, at position `column`, picks the model that reads the others."""

    name: str
    column: int
    models: dict[str, Risk]

    def all_log_odds(self, values: Array) -> Array:
        codes, others = level_codes(values, self.column, self.name), np.delete(values, self.column, axis=1)
        scores = [
            model.all_log_odds(others[codes == code]) for code, model in enumerate(self.models.values())
        ]
        places: Array = codes.argsort(kind="stable").argsort()
        return np.asarray(np.vstack(scores)[places])


def level_codes(values: Array, column: int, name: str) -> Array:
    if (missing := np.isnan(values[:, column])).any():
        raise DiariskError(f"{name} chooses the model, but is missing or unknown in {missing.sum()} rows.")
    return values[:, column]


@dataclass(frozen=True, eq=False)
class Recalibrated(Risk, kind="recalibrated"):
    model: Risk
    slope: float
    intercept: float

    def log_odds(self, values: Array) -> Array:
        return np.asarray(self.slope * self.model.log_odds(values) + self.intercept)

    def all_log_odds(self, values: Array) -> Array:
        return np.asarray(self.slope * self.model.all_log_odds(values) + self.intercept)


def recalibrated(model: Risk, slope: float = 1.0, intercept: float = 0.0) -> Risk:
    return model if (slope, intercept) == (1, 0) else Recalibrated(model, slope, intercept)
