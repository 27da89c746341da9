"""Tables on how a fitted recipe's parts behaved. They come from its training rows only."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk.data.sample import Sample
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.predictions import Predictions
from diarisk.models.base import Model
from diarisk.models.combiners import Stack
from diarisk.models.folds import stratified_folds
from diarisk.models.impute import Fill, imputation_error
from diarisk.models.panel import seeded
from diarisk.models.recipe import Recipe, prevalence_shift
from diarisk.models.summary import RecipeSummary, Summary, Table
from diarisk.models.thresholds import Rule
from diarisk.parallel import in_parallel

_FIGURES = ("auroc", "log_loss", "accuracy", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """`group` names the patients of a per-group model's recipe, and is otherwise empty."""

    name: str
    group: str
    title: str
    table: pd.DataFrame


def diagnose(
    summary: Summary, recipe: Recipe, sample: Sample, metas: Mapping[str, Model]
) -> list[Diagnostic]:
    """`recipe` gives the settings that the summary's recipes share. `metas` are meta-learners to compare."""
    diagnostics = []
    for group, fitted in summary.recipes.items():
        frames = [(table, _frame(table, fitted, recipe.threshold)) for table in fitted.tables]
        if metas and len(summary.members) > 1:
            stacks = _stacks(fitted.members, recipe, metas)
            frames.append((stacks, _frame(stacks, fitted, recipe.threshold).sort_values("log_loss")))
        diagnostics += [
            Diagnostic(table.name, group, f"{table.title} ({group})" if group else table.title, frame)
            for table, frame in frames
        ]
    if recipe.impute is not None and np.isnan(sample.values[:, ~sample.categorical]).any():
        seed = recipe.random_state
        imputers = {"as configured": seeded(recipe.impute, seed), "the mean": Fill("mean")}
        errors = [(name, imputation_error(imputer, sample, seed)) for name, imputer in imputers.items()]
        title = "Imputation error on a tenth of the known values, hidden"
        diagnostics.append(
            Diagnostic("imputation", "", title, pd.DataFrame(errors, columns=["imputer", "nrmse"]))
        )
    return diagnostics


def _stacks(members: Sample, recipe: Recipe, metas: Mapping[str, Model]) -> Table:
    sets = [use for size in range(2, len(members.names) + 1) for use in combinations(members.names, size)]
    uses, names = zip(*product(sets, metas), strict=True)
    folds = stratified_folds(members, recipe.folds, recipe.random_state)
    stacks = [Stack(metas[name], use) for use, name in zip(uses, names, strict=True)]
    return Table(
        "combinations",
        "Combinations of learners, out of fold on the training rows",
        {"base_learners": list(map(" + ".join, uses)), "meta_learner": names},
        list(in_parallel([partial(stack.learn, members, members, folds) for stack in stacks])),
    )


def _frame(table: Table, fitted: RecipeSummary, rule: Rule) -> pd.DataFrame:
    """The table, with figures for each row that is a way to predict."""
    y, weight, figures = fitted.members.y, fitted.members.weight, []
    for log_odds in table.log_odds:
        risk = expit(log_odds + prevalence_shift(fitted.prevalence, y.mean()))
        threshold = rule.choose(risk, y, weight)
        values = point_values(Predictions.of(y, risk, threshold, prevalence=fitted.prevalence, weight=weight))
        figures.append({name: values[name] for name in _FIGURES})
    return pd.DataFrame(table.columns).join(pd.DataFrame(figures))
