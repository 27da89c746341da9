"""Tables on how a fitted recipe's parts behaved. They come from its training rows only."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk.data.sample import Array, Sample
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.predictions import Predictions
from diarisk.models.base import Model
from diarisk.models.combiners import Blend, Cascade, Stack
from diarisk.models.folds import stratified_folds
from diarisk.models.genetic import GeneticSelector
from diarisk.models.impute import Fill, imputation_error
from diarisk.models.recipe import Composite, Recipe
from diarisk.models.select import ChiSquare
from diarisk.parallel import in_parallel


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """`group` names the patients of a per-group model's recipe, and is otherwise empty."""

    name: str
    group: str
    title: str
    table: pd.DataFrame


def diagnose(model: Composite, sample: Sample, metas: Mapping[str, Model]) -> list[Diagnostic]:
    found = [
        Diagnostic(name, group, f"{title} ({group})" if group else title, table)
        for group, recipe in model.recipes().items()
        for name, title, table in (*_of_steps(recipe), *_of_combiner(recipe, metas))
    ]
    recipe = next(iter(model.recipes().values()))
    if recipe.impute is not None and np.isnan(sample.values[:, ~sample.categorical]).any():
        imputers = {"as configured": recipe.panel_.steps[0], "the mean": Fill("mean")}
        errors = [
            (name, imputation_error(one, sample, recipe.random_state)) for name, one in imputers.items()
        ]
        title = "Imputation error on a tenth of the known values, hidden"
        found.append(Diagnostic("imputation", "", title, pd.DataFrame(errors, columns=["imputer", "nrmse"])))
    return found


def _of_steps(recipe: Recipe) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for step in recipe.panel_.steps_:
        if not isinstance(step, ChiSquare | GeneticSelector):
            continue
        table = pd.DataFrame(
            {"predictor": step.names_, "kept": np.isin(np.arange(len(step.names_)), step.kept_)}
        )
        if isinstance(step, ChiSquare):
            ranked = table.assign(chi_square=step.scores_).sort_values("chi_square", ascending=False)
            yield "chi_square", "Predictors by chi-square score", ranked
        else:
            ranked = table.assign(share_of_searches=step.holds().mean(axis=0)).iloc[
                step.ranking_[: len(step.forward_)]
            ]
            yield (
                "genetic",
                "Predictors by genetic selection",
                ranked.assign(accuracy_down_to_here=step.forward_),
            )


def _of_combiner(recipe: Recipe, metas: Mapping[str, Model]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    members = recipe.inner_.columns(range(1, 1 + len(recipe.members)))
    members = Sample(members.values - recipe.shift_, members.y, members.groups, members.features)
    if isinstance(recipe.combine_, Blend) and len(recipe.members) > 1:
        table = pd.DataFrame({"learner": recipe.members, "weight": recipe.combine_.weights_})
        yield "weights", "Weights of the base learners' log-odds", table
    if isinstance(recipe.combine_, Cascade):
        rows = []
        for cutoff in sorted({0.5, 0.6, 0.7, 0.8, 0.9, 0.95, recipe.combine_.cutoff}):
            fired = int(np.sum(expit(members.values[:, 0]) > cutoff))
            log_odds = Cascade(cutoff).log_odds(members.values, members.values)
            rows.append({"cutoff": cutoff, "called_by_stage_1": fired} | _figures(recipe, members, log_odds))
        yield "cutoffs", "Stage-1 cut-offs, out of fold on the training rows", pd.DataFrame(rows)
    if metas:
        sets = [
            use for size in range(2, len(recipe.members) + 1) for use in combinations(recipe.members, size)
        ]
        folds = stratified_folds(members, recipe.folds, recipe.random_state)
        stacks = {(" + ".join(use), name): Stack(meta, use) for use in sets for name, meta in metas.items()}
        scores = in_parallel([partial(stack.learn, members, members, folds) for stack in stacks.values()])
        rows = [
            {"base_learners": use, "meta_learner": meta} | _figures(recipe, members, log_odds)
            for log_odds, (use, meta) in zip(scores, stacks, strict=True)
        ]
        title = "Combinations of learners, out of fold on the training rows"
        if rows:
            yield "combinations", title, pd.DataFrame(rows).sort_values("log_loss")


def _figures(recipe: Recipe, members: Sample, log_odds: Array) -> dict[str, object]:
    risk = expit(log_odds + recipe.shift_)
    values = point_values(
        Predictions.of(
            members.y, risk, recipe.threshold.choose(risk, members.y), prevalence=recipe.prevalence
        )
    )
    return {name: values[name] for name in ("auroc", "log_loss", "accuracy", "sensitivity", "specificity")}
