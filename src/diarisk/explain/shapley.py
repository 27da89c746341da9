"""SHAP for a whole model: one contribution for each original column, in log-odds of the served risk."""

from dataclasses import dataclass, replace

import numpy as np

from diarisk.data.sample import Array
from diarisk.explain.exact import exact_method
from diarisk.explain.sampled import MOST_ENUMERATED, enumerated, permuted
from diarisk.scoring.parts.averaged import Averaged
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.combinations import WeightedSum
from diarisk.scoring.parts.composite import ByLevel, Ensemble, Members, Recalibrated
from diarisk.scoring.parts.steps import ConstantFill, Selection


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


def has_closed_form(model: Risk) -> bool:
    return _weighted_members(unwrapped(model)) is not None


def unwrapped(model: Risk) -> Risk:
    """The part that does the work, without what only adjusts its output."""
    return unwrapped(model.model) if isinstance(model, Recalibrated | Averaged) else model


def contributions(model: Risk, rows: Array, background: Array) -> Contributions:
    """A row is explained as the learners would fill it, and its blanks also get what averaging changes."""
    shapley = _of_filled_rows(_without_averaging(model), rows, background)
    shares = _blank_shares(model, rows)
    if (lacking := shares.any(axis=1)).any():
        change = model.log_odds(rows[lacking]) - shapley.base - shapley.values[lacking].sum(axis=1)
        shapley.values[lacking] += shares[lacking] * (change / shares[lacking].sum(axis=1))[:, None]
    return shapley


def _without_averaging(model: Risk) -> Risk:
    match model:
        case Averaged():
            return model.model
        case Recalibrated():
            return replace(model, model=_without_averaging(model.model))
        case ByLevel():
            return replace(
                model, models={level: _without_averaging(one) for level, one in model.models.items()}
            )
    return model


def _blank_shares(model: Risk, rows: Array) -> Array:
    """For each cell that is averaged over, the variance that its predictor gives the log-odds; else 0."""
    shares = np.zeros(rows.shape)
    match model:
        case Averaged():
            return np.asarray(model.blanks(rows) * (model.sway**2 + 1e-12))
        case Recalibrated():
            return _blank_shares(model.model, rows)
        case ByLevel():
            others = np.arange(rows.shape[1]) != model.column
            for code, one in enumerate(model.models.values()):
                cells = np.ix_(rows[:, model.column] == code, others)
                shares[cells] = _blank_shares(one, rows[cells])
    return shares


def _of_filled_rows(model: Risk, rows: Array, background: Array) -> Contributions:
    if isinstance(model, Recalibrated):
        inner = _of_filled_rows(model.model, rows, background)
        return replace(
            inner, values=model.slope * inner.values, base=model.slope * inner.base + model.intercept
        )
    base, blend = float(model.log_odds(background).mean()), _weighted_members(model)
    exact = blend is not None or rows.shape[1] <= MOST_ENUMERATED
    if not len(rows):
        return Contributions(rows, rows, base, exact)
    if blend is None:
        return Contributions(
            rows, (enumerated if exact else permuted)(model.log_odds, rows, background), base, exact
        )
    members, weights = blend
    ours, theirs, values = members.prepared(rows), members.prepared(background), np.zeros(rows.shape)
    for learner, weight in zip(members.learners.values(), weights, strict=True):
        if weight and (method := exact_method(learner)):
            values[:, kept_columns(members, rows.shape[1])] += weight * method(learner, ours, theirs)
    return Contributions(rows, values, base, exact)


def _weighted_members(model: Risk) -> tuple[Members, Array] | None:
    """Shapley values are linear in the model, so a blend after column-wise steps has a closed form."""
    if (
        isinstance(model, Ensemble)
        and isinstance(model.combination, WeightedSum)
        and all(isinstance(step, ConstantFill | Selection) for step in model.members.steps)
        and all(map(exact_method, model.members.learners.values()))
    ):
        return model.members, model.combination.weights * model.slopes
    return None


def kept_columns(members: Members, width: int) -> Array:
    """The positions of the predictors that the learners see."""
    return next((step.kept for step in members.steps if isinstance(step, Selection)), np.arange(width))
