"""One recipe for each level of a column, such as sex."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.base import clone

from diarisk.data.cells import key
from diarisk.data.column import RARE
from diarisk.data.names import find
from diarisk.data.sample import Array, Sample
from diarisk.errors import DiariskError
from diarisk.models.combiners import Combiner
from diarisk.models.crossfit import fitted
from diarisk.models.recipe import Composite, Recipe, prevalence_shift

_FEWEST_PER_CLASS = 5


@dataclass(eq=False, repr=False)
class PerGroup(Composite):
    """Fits `recipe` for each level of `column`. `variants` gives some levels another combiner.

    All levels share one threshold, so that a risk means the same for everyone.
    """

    column: str = "sex"
    recipe: Recipe = field(default_factory=Recipe)
    variants: dict[str, Combiner] = field(default_factory=dict)

    def learn(self, sample: Sample) -> None:
        self.at_ = sample.names.index(find(self.column, sample.names, "model.by"))
        name, levels = sample.features[self.at_].name, sample.features[self.at_].levels
        if not levels or len(sample.features) < 2:
            raise DiariskError(
                f"model.by needs other predictors and a category. List {name} in data.categorical."
            )
        codes = self._codes(sample.values)
        others = sample.columns(np.delete(np.arange(len(sample.features)), self.at_))
        variants = {key(level): combiner for level, combiner in self.variants.items()}
        self.recipes_: dict[str, Recipe] = {}
        inner = np.empty((len(sample), 1 + len(self.members)))
        for code, level in enumerate(levels):
            part = others.rows(codes == code)
            if part.rarer_class < _FEWEST_PER_CLASS:
                rest = "|".join(other for other in levels if other not in (level, RARE))
                raise DiariskError(
                    f"{name} = {level} has {part.rarer_class} training patients with the rarer outcome, too "
                    f"few for a model of its own. Leave it out with data.where=[{name}={rest}], or drop "
                    "model.by."
                )
            combine = variants.get(key(level), self.recipe.combine)
            recipe = clone(self.recipe).set_params(combine=combine, prevalence=None)
            self.recipes_[level] = fitted(recipe, part)
            inner[codes == code] = self.recipes_[level].inner_.values
        self.shift_ = prevalence_shift(self.recipe.prevalence, sample.y)
        self._choose_thresholds(self.recipe.threshold, sample, inner + self.shift_)

    @property
    def members(self) -> list[str]:
        return self.recipe.members

    def recipes(self) -> dict[str, Recipe]:
        return self.recipes_

    def all_log_odds(self, values: Array) -> Array:
        codes, others = self._codes(values), np.delete(values, self.at_, axis=1)
        scores = np.empty((len(values), 1 + len(self.members)))
        for code, recipe in enumerate(self.recipes_.values()):
            if (rows := codes == code).any():
                scores[rows] = recipe.all_log_odds(others[rows])
        return scores + self.shift_

    def _codes(self, values: Array) -> Array:
        if (missing := np.isnan(values[:, self.at_])).any():
            raise DiariskError(
                f"{self.column} chooses the model, but is missing or unknown in {missing.sum()} rows."
            )
        return values[:, self.at_]
