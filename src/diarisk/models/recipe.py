"""A recipe is one estimator: everything that looks at outcomes happens inside its fit."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, logit

from diarisk.data.sample import Array, Feature, Sample
from diarisk.errors import DiariskError
from diarisk.models.base import Model, Step
from diarisk.models.combiners import Blend, Combiner, platt
from diarisk.models.crossfit import fitted, out_of_fold
from diarisk.models.folds import stratified_folds
from diarisk.models.learners.additive import Logistic, Spline
from diarisk.models.learners.catboost import CatBoost
from diarisk.models.learners.kernel import Kernel
from diarisk.models.panel import Panel, seeded
from diarisk.models.thresholds import Rule, Sensitivity
from diarisk.models.tuning import Tuner
from diarisk.parallel import one_thread

_BLOCK = 2048  # rows; a block that stays in the cache is scored fastest


class Composite(Model):
    """A model with members. After fitting, `inner_` holds the out-of-fold log-odds of its training rows."""

    inner_: Sample
    thresholds_: Array

    @property
    def members(self) -> list[str]:
        raise NotImplementedError

    def recipes(self) -> dict[str, "Recipe"]:
        """The fitted recipes inside, each under the name of the patients that it serves."""
        raise NotImplementedError

    def all_log_odds(self, values: Array) -> Array:
        """A column for the model, then one for each member."""
        raise NotImplementedError

    def log_odds(self, values: Array) -> Array:
        blocks = [
            self.all_log_odds(values[start : start + _BLOCK])[:, 0] for start in range(0, len(values), _BLOCK)
        ]
        return np.concatenate([np.empty(0), *blocks])

    def _choose_thresholds(self, rule: Rule, sample: Sample, log_odds: Array) -> None:
        self.inner_ = replace(sample, values=log_odds, features=tuple(map(Feature, ["model", *self.members])))
        self.thresholds_ = np.array([rule.choose(risk, sample.y) for risk in expit(log_odds).T])
        self.threshold_ = float(self.thresholds_[0])

    def forget_rows(self) -> None:
        """Drop the training rows' risks and outcomes, before the model is stored."""
        for model in (self, *self.recipes().values()):
            model.__dict__.pop("inner_", None)


def prevalence_shift(prevalence: float | None, y: Array) -> float:
    """What to add to log-odds that were learnt on `y`, for a population with another share of cases."""
    if prevalence is not None and not 0 < prevalence < 1:
        raise DiariskError(f"prevalence is {prevalence}, but it must be a share between 0 and 1.")
    return 0.0 if prevalence is None else float(logit(prevalence) - logit(y.mean()))


@dataclass(eq=False, repr=False)
class Recipe(Composite):
    """Steps, base learners, their combination and a threshold, from one round of inner cross-fitting.

    Parameters
    ----------
    learners : dict of name to learner
    combine : Blend, Stack or Cascade
    impute, select, balance : Step, optional
        Refitted in every inner fold, in this order, so that no out-of-fold risk has seen its own row.
    threshold : Sensitivity, Fixed or Youden
    tune : Tuner, optional
    folds : int
        Inner folds. The learners are then refitted on all the rows.
    recalibrate : bool
        Whether to return each learner's risks to the real share of cases after `balance`.
    prevalence : float, optional
        The share of cases where the model will be used, if that is not the share in the training rows.
    random_state : int
        Seeds the folds and every part.
    """

    learners: dict[str, Model] = field(default_factory=lambda: {"logistic": Logistic()})
    combine: Combiner = field(default_factory=Blend)
    impute: Step | None = None
    select: Step | None = None
    balance: Step | None = None
    threshold: Rule = field(default_factory=Sensitivity)
    tune: Tuner | None = None
    folds: int = 5
    recalibrate: bool = True
    prevalence: float | None = None
    random_state: int = 0

    def learn(self, sample: Sample) -> None:
        if sample.rarer_class < 3:
            raise DiariskError(
                f"Only {sample.rarer_class} training patients have the rarer outcome: too few to fit."
            )
        if not isinstance(self.threshold, Rule):
            raise DiariskError("threshold takes a rule of diarisk.models.thresholds, such as Fixed(0.3).")
        seed = self.random_state
        folds = stratified_folds(sample, self.folds, seed)
        steps = [seeded(step, seed) for step in (self.impute, self.select, self.balance) if step is not None]
        panel = Panel(steps, {name: seeded(learner, seed) for name, learner in self.learners.items()})
        with one_thread():
            if self.tune is not None:
                panel = self.tune.tuned(panel, sample, folds, seed)
            scores = out_of_fold(panel, sample, folds)
            self.panel_ = fitted(panel, sample)
            rescale = self.balance is not None and self.recalibrate
            lines = [
                platt(column, sample.y) if rescale or not learner.gives_risks else (1.0, 0.0)
                for learner, column in zip(self.learners.values(), scores.T, strict=True)
            ]
            self.slopes_, self.intercepts_ = np.array(lines).T.copy()
            scores = scores * self.slopes_ + self.intercepts_
            self.combine_ = seeded(self.combine, seed)
            members = replace(sample, values=scores, features=tuple(map(Feature, self.learners)))
            combined = self.combine_.learn(members, sample, folds)
        self.shift_ = prevalence_shift(self.prevalence, sample.y)
        self._choose_thresholds(self.threshold, sample, np.column_stack([combined, scores]) + self.shift_)

    @property
    def members(self) -> list[str]:
        return list(self.learners)

    def recipes(self) -> dict[str, "Recipe"]:
        return {"": self}

    def all_log_odds(self, values: Array) -> Array:
        scores = self.panel_.log_odds(values) * self.slopes_ + self.intercepts_
        return np.asarray(np.column_stack([self.combine_.log_odds(scores, values), scores]) + self.shift_)


@dataclass(eq=False, repr=False)
class RiskEnsemble(Recipe):
    """Logistic regression, splines, an RBF kernel and CatBoost, blended on the log-odds scale.

    It takes a raw DataFrame with mixed columns and missing values. `predict` flags at `threshold_`, which
    by default aims at 85% sensitivity. The parameters are those of `Recipe`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"bmi": rng.normal(28, 5, 300), "smoking": rng.choice(["never", "current"], 300)})
    >>> y = rng.logistic(X.bmi, 3) > 31
    >>> RiskEnsemble().fit(X, y).predict_proba(X).shape
    (300, 2)
    """

    learners: dict[str, Model] = field(
        default_factory=lambda: {
            "logistic": Logistic(),
            "spline": Spline(),
            "kernel": Kernel(),
            "catboost": CatBoost(),
        }
    )
