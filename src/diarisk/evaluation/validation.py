"""Validation clones and refits the whole recipe, so nothing learnt in one fold can reach another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk import progress
from diarisk.config.settings import ValidationSettings
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.names import find
from diarisk.data.sample import Array, Sample
from diarisk.data.weights import Weights
from diarisk.errors import DiariskError
from diarisk.evaluation.blanks import Blanked, BlankTrial
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels, labels_of, subgroup_labels
from diarisk.evaluation.weighing import judging_weights
from diarisk.models.crossfit import cross_fit
from diarisk.models.folds import Fold, holdout, leave_each_out, splits_by_cluster, stratified_folds
from diarisk.models.recipe import Composite
from diarisk.models.summary import Fit

_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Protocol:
    """The folds of each repeat, the same in words, and the weights by which the rows are judged."""

    repeats: list[list[Fold]]
    words: str
    weights: Weights

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.repeats for fold in folds]

    @property
    def tested(self) -> Array:
        return np.concatenate([fold.test for fold in self.folds])


@dataclass(frozen=True, eq=False)
class Validated:
    predictions: dict[str, Predictions]
    blank_costs: pd.DataFrame
    fit: Fit


def plan(cohort: Cohort, settings: ValidationSettings, seed: int) -> Protocol:
    sample, data = cohort.sample, cohort.settings
    labels = subgroup_labels(cohort.table, data, sample.groups) if sample.follow_up else {}
    if settings.kind == "by_column":
        name = find(str(settings.column), cohort.table.columns, "validation.column")
        labels[name] = labels_of(cohort.table[name], sample.groups, data.bands, always_levels=True)
        repeats, words = [_by_level(sample, name, labels[name])], f"leaving out each {name} in turn"
    else:
        repeats, words = _at_random(sample, settings, seed)
    return Protocol(repeats, words, judging_weights(sample, labels, data.prevalence))


def _at_random(sample: Sample, settings: ValidationSettings, seed: int) -> tuple[list[list[Fold]], str]:
    seeds = range(seed, seed + settings.repeats)
    how = " by cluster" * splits_by_cluster(sample) + f", repeated {settings.repeats} times" * (
        len(seeds) > 1
    )
    if settings.kind == "cv":
        repeats = [stratified_folds(sample, settings.folds, each) for each in seeds]
        return repeats, f"{len(repeats[0])}-fold cross-validation{how}"
    repeats = [[holdout(sample, settings.test_share, each)] for each in seeds]
    if min(sample.rows(fold.test).rarer_class for (fold,) in repeats) < 5:
        raise DiariskError("The hold-out would have under 5 patients of one outcome. Use validation=cv.")
    return repeats, f"a {settings.test_share:.0%} hold-out{how}"


def _by_level(sample: Sample, name: str, levels: Labels) -> list[Fold]:
    if not 2 <= (count := len(np.unique(levels.codes))) <= _MOST_LEVELS:
        raise DiariskError(
            f"validation.column needs 2 to {_MOST_LEVELS} sites or periods, and {name} has {count:,}."
        )
    return leave_each_out(sample, levels.codes)


def validate(model: Composite, cohort: Cohort, protocol: Protocol) -> dict[str, Predictions]:
    """Out-of-fold predictions of the model, under "model", and of each of its members."""
    return _predictions(cohort, protocol, _cross_fit(model, cohort, protocol.folds, _test))


def validate_and_fit(model: Composite, cohort: Cohort, protocol: Protocol) -> Validated:
    """`validate`, and the model fitted on every row. That fit is one more job for the same workers."""
    everyone = Fold(np.arange(len(cohort.sample)), np.empty(0, dtype=int))
    trial = BlankTrial.of(cohort, protocol.tested)
    final, *folds = _cross_fit(model, cohort, [everyone, *protocol.folds], partial(_test_with_blanks, trial))
    return Validated(
        predictions=_predictions(cohort, protocol, [tested for tested, _ in folds]),
        blank_costs=trial.costs(
            cohort, protocol.tested, protocol.weights.outcome, [blanked for _, blanked in folds]
        ),
        fit=final,
    )


class _Tested(NamedTuple):
    """Risks and thresholds, by name: "model", then each member."""

    names: list[str]
    risks: Array
    thresholds: Array


def _cross_fit(
    model: Composite, cohort: Cohort, folds: list[Fold], score: Callable[[Composite, Sample], Any]
) -> list[Any]:
    return list(
        progress.track(cross_fit(model, cohort.sample, folds, score), "Fitting and validating", len(folds))
    )


def _test(trainer: Composite, test: Sample) -> _Tested:
    model, summary = trainer.fit_.model, trainer.fit_.summary
    return _Tested(["model", *summary.members], expit(model.all_log_odds(test.values)), summary.thresholds)


def _test_with_blanks(trial: BlankTrial, trainer: Composite, test: Sample) -> Fit | tuple[_Tested, Blanked]:
    return (_test(trainer, test), trial.on(trainer.fit_, test)) if len(test) else trainer.fit_


def _predictions(cohort: Cohort, protocol: Protocol, scores: list[_Tested]) -> dict[str, Predictions]:
    risks = np.vstack([fold.risks for fold in scores])
    thresholds = np.vstack([np.broadcast_to(fold.thresholds, fold.risks.shape) for fold in scores])
    places = [(repeat, k) for repeat, folds in enumerate(protocol.repeats) for k in range(len(folds))]
    repeat, fold = np.repeat(places, [len(fold.risks) for fold in scores], axis=0).T
    unscored = Predictions.of_sample(cohort.sample, protocol.weights, np.zeros(len(cohort.sample)), 0)
    shared = replace(unscored.where(protocol.tested), repeat=repeat, fold=fold, benefit_at=thresholds[:, 0])
    return {
        name: replace(shared, risk=risks[:, j], threshold=thresholds[:, j])
        for j, name in enumerate(scores[0].names)
    }
