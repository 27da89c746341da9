"""SHAP for a whole model: one contribution for each original column, in log-odds of the served risk."""

from dataclasses import dataclass

import numpy as np

from diarisk.data.sample import Array
from diarisk.errors import DiariskError, unknown
from diarisk.explain.exact import exact_method
from diarisk.explain.sampled import MOST_ENUMERATED, enumerated, permuted
from diarisk.models.combiners import Blend
from diarisk.models.impute import MissForest
from diarisk.models.learners.trees import GradientBoosting
from diarisk.models.recipe import Composite, Recipe
from diarisk.models.select import Selector


@dataclass(frozen=True, eq=False)
class Contributions:
    """`base` plus a row of `values` is the log-odds of that row of `rows`."""

    rows: Array
    values: Array
    base: float
    exact: bool

    @property
    def ranking(self) -> Array:
        return np.argsort(-np.abs(self.values).mean(axis=0), kind="stable")


def has_closed_form(model: Composite) -> bool:
    """Shapley values are linear in the model, so a blend of log-odds after column-wise steps has one."""
    return (
        isinstance(model, Recipe)
        and isinstance(model.combine_, Blend)
        and not isinstance(model.impute, MissForest)
        and all(map(exact_method, model.panel_.learners_.values()))
    )


def contributions(model: Composite, rows: Array, background: Array) -> Contributions:
    base = float(model.log_odds(background).mean())
    exact = has_closed_form(model) or rows.shape[1] <= MOST_ENUMERATED
    if not len(rows):
        return Contributions(rows, rows, base, exact)
    if not isinstance(model, Recipe) or not has_closed_form(model):
        return Contributions(
            rows, (enumerated if exact else permuted)(model.log_odds, rows, background), base, exact
        )
    ours, theirs = model.panel_.prepared(rows), model.panel_.prepared(background)
    values = np.zeros(rows.shape)
    for learner, weight in zip(
        model.panel_.learners_.values(), model.combine_.weights_ * model.slopes_, strict=True
    ):
        if weight and (method := exact_method(learner)):
            values[:, _kept(model, rows.shape[1])] += weight * method(learner, ours, theirs)
    return Contributions(rows, values, base, exact)


def tree_shap(model: Composite, member: str, rows: Array, background: Array) -> Contributions:
    """TreeSHAP for a gradient-boosting member alone, on the values that the recipe's steps hand it."""
    import shap

    if member not in model.members:
        raise unknown("base learner (explain.member)", member, model.members)
    if not isinstance(model, Recipe) or not isinstance(
        booster := model.panel_.learners_[member], GradientBoosting
    ):
        raise DiariskError("explain.member takes a gradient_boosting learner, in a model without model.by.")
    forest, trees = booster.forest_, []
    for start, end in zip(forest.roots, [*forest.roots[1:], len(forest.feature)], strict=True):
        leaf = forest.children[start:end, 0] == np.arange(start, end)
        left, right = np.where(leaf, -1, forest.children[start:end].T - start)
        trees.append(
            {"children_left": left, "children_right": right, "children_default": left}
            | {
                "features": np.where(leaf, -2, forest.feature[start:end]),
                "thresholds": forest.threshold[start:end],
            }
            | {
                "values": forest.value[start:end] * booster.learning_rate,
                "node_sample_weight": np.ones(end - start),
            }
        )
    ours, theirs = (
        booster.encoding_(model.panel_.prepared(part)).astype(np.float32) for part in (rows, background)
    )
    explainer = shap.TreeExplainer({"trees": trees}, theirs, feature_perturbation="interventional")
    values, kept = np.zeros(rows.shape), _kept(model, rows.shape[1])
    values[:, kept] = explainer.shap_values(ours, check_additivity=False)
    filled = rows.copy()
    filled[:, kept] = ours
    return Contributions(
        filled, values, float(booster.log_odds(model.panel_.prepared(background)).mean()), True
    )


def _kept(recipe: Recipe, width: int) -> Array:
    return next((step.kept_ for step in recipe.panel_.steps_ if isinstance(step, Selector)), np.arange(width))
