"""What is done to rows before the learners see them."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.scoring.parts.base import Part, Transform
from diarisk.scoring.parts.trees import Forest


@dataclass(frozen=True, eq=False)
class Selection(Transform, kind="selection"):
    kept: Array

    def apply(self, values: Array) -> Array:
        return values[:, self.kept]


@dataclass(frozen=True, eq=False)
class ConstantFill(Transform, kind="constant_fill"):
    fill: Array

    def apply(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.fill, values)


@dataclass(frozen=True, eq=False)
class ColumnForest(Part, kind="column_forest"):
    """Predicts one column from the others. `classes` is empty for a measurement."""

    column: int
    forest: Forest
    classes: Array

    def refill(self, filled: Array, gaps: Array) -> None:
        if (rows := gaps[:, self.column]).any():
            votes = self.forest.mean(np.delete(filled[rows], self.column, axis=1))
            filled[rows, self.column] = (
                self.classes[votes.argmax(axis=1)] if len(self.classes) else votes[:, 0]
            )


@dataclass(frozen=True, eq=False)
class ForestFill(Transform, kind="forest_fill"):
    start: ConstantFill
    forests: tuple[ColumnForest, ...]

    def apply(self, values: Array) -> Array:
        gaps, filled = np.isnan(values), self.start.apply(values)
        for forest in self.forests:
            forest.refill(filled, gaps)
        return filled
