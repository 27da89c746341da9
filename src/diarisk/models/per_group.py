"""One recipe for each level of a column, such as sex."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.base import clone

from diarisk.data.cells import key
from diarisk.data.column import RARE
from diarisk.data.names import find
from diarisk.data.sample import Sample
from diarisk.errors import DiariskError
from diarisk.models.censoring import without_leavers
from diarisk.models.combiners import Combiner
from diarisk.models.crossfit import fitted
from diarisk.models.recipe import Composite, Recipe, prevalence_shift
from diarisk.models.summary import Fit, Summary
from diarisk.scoring.parts.composite import ByLevel, level_codes, recalibrated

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
        sample = without_leavers(sample)
        at = sample.names.index(find(self.column, sample.names, "model.by"))
        name, levels = sample.features[at].name, sample.features[at].levels
        if not levels or len(sample.features) < 2:
            raise DiariskError(
                f"model.by needs other predictors and a category. List {name} in data.categorical."
            )
        codes = level_codes(sample.values, at, name)
        others = sample.columns(np.delete(np.arange(len(sample.features)), at))
        variants = {key(level): combiner for level, combiner in self.variants.items()}
        fits: dict[str, Fit] = {}
        inner = np.empty((len(sample), 1 + len(self.recipe.learners)))
        for code, level in enumerate(levels):
            group = others.rows(codes == code)
            if group.rarer_class < _FEWEST_PER_CLASS:
                rest = "|".join(other for other in levels if other not in (level, RARE))
                raise DiariskError(
                    f"{name} = {level} has {group.rarer_class} training patients with the rarer outcome, too "
                    f"few for a model of its own. Leave it out with data.where=[{name}={rest}], or drop "
                    "model.by."
                )
            combine = variants.get(key(level), self.recipe.combine)
            recipe = clone(self.recipe).set_params(combine=combine, prevalence=None)
            fits[level] = fitted(recipe, group).fit_
            inner[codes == code] = fits[level].summary.out_of_fold
        shift = prevalence_shift(
            sample.prevalence if self.recipe.prevalence is None else self.recipe.prevalence, sample.prevalence
        )
        by_level = ByLevel(name, at, {level: fit.model for level, fit in fits.items()})
        self.part_ = recalibrated(by_level, intercept=shift)
        self.summary_ = Summary(
            members=list(self.recipe.learners),
            thresholds=self._thresholds(self.recipe.threshold, inner + shift, sample),
            out_of_fold=inner + shift,
            recipes={level: fit.summary.recipes[""] for level, fit in fits.items()},
            holds_rows=any(fit.summary.holds_rows for fit in fits.values()),
        )
