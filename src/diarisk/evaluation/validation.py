"""Validation clones and refits the whole recipe, so nothing learnt in one fold can reach another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from diarisk import progress
from diarisk.config.settings import ValidationSettings
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.names import find
from diarisk.data.sample import Array, Sample
from diarisk.errors import DiariskError
from diarisk.evaluation.predictions import Predictions, weights
from diarisk.evaluation.subgroups import labels_of
from diarisk.models.crossfit import cross_fit
from diarisk.models.folds import Fold, holdout, leave_each_out, stratified_folds
from diarisk.models.recipe import Composite
from diarisk.models.summary import Fit

_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Protocol:
    """The folds of each repeat, and the same in words."""

    repeats: list[list[Fold]]
    words: str

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.repeats for fold in folds]


def plan(cohort: Cohort, settings: ValidationSettings, seed: int) -> Protocol:
    sample, seeds = cohort.sample, range(seed, seed + settings.repeats)
    again = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    if settings.kind == "cv":
        repeats = [stratified_folds(sample, settings.folds, each) for each in seeds]
        return Protocol(repeats, f"{len(repeats[0])}-fold cross-validation{again}")
    if settings.kind == "holdout":
        repeats = [[holdout(sample, settings.test_share, each)] for each in seeds]
        if min(sample.rows(fold.test).rarer_class for (fold,) in repeats) < 5:
            raise DiariskError("The hold-out would have under 5 patients of one outcome. Use validation=cv.")
        return Protocol(repeats, f"a {settings.test_share:.0%} hold-out{again}")
    name = find(str(settings.column), cohort.table.columns, "validation.column")
    levels = labels_of(cohort.table[name], sample.groups, cohort.settings.bands, always_levels=True).codes
    if not 2 <= len(np.unique(levels)) <= _MOST_LEVELS:
        raise DiariskError(
            f"validation.column needs 2 to {_MOST_LEVELS} sites or periods, and {name} has "
            f"{len(np.unique(levels)):,}."
        )
    return Protocol([leave_each_out(sample, levels)], f"leaving out each {name} in turn")


def validate(model: Composite, cohort: Cohort, protocol: Protocol) -> dict[str, Predictions]:
    """Out-of-fold predictions of the model, under "model", and of each of its members."""
    return _collect(model, cohort, protocol, protocol.folds)[0]


def validate_and_fit(
    model: Composite, cohort: Cohort, protocol: Protocol
) -> tuple[dict[str, Predictions], Fit]:
    """`validate`, and the model fitted on every row. That fit is one more job for the same workers."""
    everyone = Fold(np.arange(len(cohort.sample)), np.empty(0, dtype=int))
    predictions, (final,) = _collect(model, cohort, protocol, [everyone, *protocol.folds])
    return predictions, final


class _Tested(NamedTuple):
    """Risks and thresholds, by name: "model", then each member."""

    names: list[str]
    risks: Array
    thresholds: Array


def _score(trainer: Composite, test: Sample) -> Fit | _Tested:
    fit = trainer.fit_
    if not len(test):
        return fit
    return _Tested(
        ["model", *fit.summary.members], expit(fit.model.all_log_odds(test.values)), fit.summary.thresholds
    )


def _collect(
    model: Composite, cohort: Cohort, protocol: Protocol, folds: list[Fold]
) -> tuple[dict[str, Predictions], list[Fit]]:
    sample = cohort.sample
    results = list(
        progress.track(cross_fit(model, sample, folds, _score), "Fitting and validating", len(folds))
    )
    scores = [result for result in results if isinstance(result, _Tested)]
    risks = np.vstack([fold.risks for fold in scores])
    thresholds = np.vstack([np.broadcast_to(fold.thresholds, fold.risks.shape) for fold in scores])
    row = np.concatenate([fold.test for fold in protocol.folds])
    places = [(repeat, k) for repeat, folds in enumerate(protocol.repeats) for k in range(len(folds))]
    repeat, fold = np.repeat(places, [len(fold.risks) for fold in scores], axis=0).T
    shared = (
        row,
        sample.groups[row],
        repeat,
        fold,
        sample.y[row],
        weights(sample.y, cohort.settings.prevalence)[row],
    )
    predictions = {
        name: Predictions(*shared, risks[:, j], thresholds[:, j], thresholds[:, 0])
        for j, name in enumerate(scores[0].names)
    }
    return predictions, [result for result in results if isinstance(result, Fit)]
