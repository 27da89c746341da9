"""A recipe is one estimator: everything that looks at outcomes happens inside its fit."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from diarisk.data.sample import Array, Feature, Sample
from diarisk.data.weights import within_outcomes
from diarisk.errors import DiariskError
from diarisk.models import old_pickles
from diarisk.models.base import Model, Step
from diarisk.models.blanks import averaging
from diarisk.models.censoring import without_leavers
from diarisk.models.combiners import Blend, Combiner, platt
from diarisk.models.crossfit import fitted, out_of_fold
from diarisk.models.folds import stratified_folds
from diarisk.models.learners.additive import Logistic, Spline
from diarisk.models.learners.catboost import CatBoost
from diarisk.models.learners.kernel import Kernel
from diarisk.models.panel import Panel, seeded
from diarisk.models.summary import Fit, RecipeSummary, Summary
from diarisk.models.thresholds import Rule, Sensitivity
from diarisk.models.tuning import Tuner
from diarisk.parallel import one_thread
from diarisk.scoring.parts.composite import Ensemble, recalibrated


class Composite(Model):
    """A model with members, each of which gets a threshold too."""

    takes_weights = True
    summary_: Summary

    @property
    def fit_(self) -> Fit:
        return Fit(self.part_, self.summary_)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learn from a table of mixed columns, missing values and all.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, predictors)
        y : array of 0/1, false/true or no/yes
            Other labels are refused, as it would be a guess which of them means disease.
        groups : array, optional
            A patient id for each row. A patient's rows stay on one side of every inner split.
        sample_weight : array, optional
            How many people each row stands for, on any scale.
        """
        sample = self._read(X, y, groups)
        if sample_weight is not None:
            weight = np.asarray(sample_weight, dtype=float)
            if (
                weight.shape != sample.y.shape
                or not (np.isfinite(weight) & (weight >= 0)).all()
                or not weight.any()
            ):
                raise DiariskError("sample_weight needs a weight of zero or more for each row, not all zero.")
            sample = replace(sample, weight=weight).rows(weight > 0)
        self.learn(sample)
        self.forget_rows()
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        old_pickles.upgrade(self)

    def forget_rows(self) -> None:
        """Drop the training rows' out-of-fold risks and outcomes, as `fit` does when it ends."""
        self.__dict__.pop("summary_", None)

    def _thresholds(self, rule: Rule, out_of_fold: Array, sample: Sample) -> Array:
        thresholds = np.array([rule.choose(risk, sample.y, sample.weight) for risk in expit(out_of_fold).T])
        self.threshold_ = float(thresholds[0])
        return thresholds


def prevalence_shift(prevalence: float, learnt_at: float) -> float:
    """What to add to log-odds that were learnt at one share of cases, for a population with another."""
    if not 0 < prevalence < 1:
        raise DiariskError(f"prevalence is {prevalence}, but it must be a share between 0 and 1.")
    return float(logit(prevalence) - logit(learnt_at))


@dataclass(eq=False, repr=False)
class Recipe(Composite):
    """Steps, base learners, their combination and a threshold, from one round of inner cross-fitting.

    The parameters and attributes are those of `RiskEnsemble`, but the default learner is logistic regression.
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

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.impute, self.select, self.balance) if step is not None]

    def learn(self, sample: Sample) -> None:
        if sample.rarer_class < 3:
            raise DiariskError(
                f"Only {sample.rarer_class} training patients are in the rarer class: too few to fit."
            )
        if not isinstance(self.threshold, Rule):
            raise DiariskError("threshold takes a rule of diarisk.models.thresholds, such as Fixed(0.3).")
        sample, seed = without_leavers(sample), self.random_state
        # The learners see the weights within each outcome. Those between the two only shift the log-odds.
        prevalence = sample.prevalence if self.prevalence is None else self.prevalence
        sample = replace(sample, weight=within_outcomes(sample.weight, sample.y))
        if sample.is_weighted and not self.combine.takes_weights:
            raise DiariskError(
                f"{type(self.combine).__name__} takes no weights, and these rows have them. Use "
                "model.combine=blend, or make it use `members.weight` and set its `takes_weights`."
            )
        folds = stratified_folds(sample, self.folds, seed)
        steps = [seeded(step, seed) for step in self.steps]
        panel = Panel(steps, {name: seeded(learner, seed) for name, learner in self.learners.items()})
        with one_thread():
            if self.tune is not None:
                panel = self.tune.tuned(panel, sample, folds, seed)
            scores = out_of_fold(panel, sample, folds)
            panel = fitted(panel, sample)
            rescale = self.balance is not None and self.recalibrate
            lines = [
                platt(column, sample) if rescale or not learner.gives_risks else (1.0, 0.0)
                for learner, column in zip(self.learners.values(), scores.T, strict=True)
            ]
            slopes, intercepts = np.array(lines).T.copy()
            members = replace(
                sample, values=scores * slopes + intercepts, features=tuple(map(Feature, self.learners))
            )
            combiner = seeded(self.combine, seed)
            combined = combiner.learn(members, sample, folds)
            model = averaging(Ensemble(panel.members_, slopes, intercepts, combiner.part_), sample)
        shift = prevalence_shift(prevalence, sample.y.mean())
        self.part_ = recalibrated(model, intercept=shift)
        inner = np.column_stack([combined, members.values]) + shift
        tables = [*panel.tables(), *combiner.tables(members)]
        self.summary_ = Summary(
            members=members.names,
            thresholds=self._thresholds(self.threshold, inner, sample),
            out_of_fold=inner,
            recipes={"": RecipeSummary(combiner.combining(members.names), tables, members, prevalence)},
            holds_rows=combiner.holds_rows or any(learner.holds_rows for learner in self.learners.values()),
        )


@dataclass(eq=False, repr=False)
class RiskEnsemble(Recipe):
    """Logistic regression, splines, an RBF kernel and CatBoost, blended on the log-odds scale.

    It takes a raw DataFrame with mixed columns and missing values.

    Parameters
    ----------
    learners : dict of name to learner
        A learner's own parameters go by its name, as in `learners__catboost__depth`.
    combine : Blend, Stack or Cascade
    impute, select, balance : Step, optional
        Refitted in every inner fold, in this order, so that no out-of-fold risk has seen its own row.
    threshold : Sensitivity, Fixed or Youden
        A rule of `diarisk.models.thresholds`. The default aims at 85% sensitivity.
    tune : Tuner, optional
    folds : int
        Inner folds. The learners are then refitted on all the rows.
    recalibrate : bool
        Whether to return each learner's risks to the real share of cases after `balance`.
    prevalence : float, optional
        The share of cases, from 0 to 1, where the model will be used, if it differs from that in training.
    random_state : int
        Seeds the folds, the steps and the learners.

    Attributes
    ----------
    threshold_ : float
        The risk, from 0 to 1, from which `predict` gives the class of disease.
    classes_ : array
        The label for no disease, then that for disease.
    feature_names_in_ : array of str
        The training columns, if all their names were text.
    n_features_in_ : int
    part_ : Risk
        What was learnt, as a tree of parts.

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
