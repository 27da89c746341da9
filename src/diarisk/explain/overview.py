"""The explanations that a study reports."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from diarisk.config.settings import ExplainSettings
from diarisk.data.column import Column
from diarisk.data.names import heading, rejoined
from diarisk.data.sample import Array
from diarisk.explain.dependence import Dependence, dependence
from diarisk.explain.lime import Lime, lime
from diarisk.explain.shapley import Contributions, contributions, has_closed_form
from diarisk.explain.tree_shap import tree_shap
from diarisk.parallel import in_parallel
from diarisk.scoring.parts.base import Risk

_SHOWN = 4
_CHUNK = 25


@dataclass(frozen=True, eq=False)
class Example:
    """One row explained. In a report it is a made-up profile."""

    row: Array
    risk: float
    base: float
    contributions: Array
    lime: Lime


@dataclass(frozen=True, eq=False)
class Overview:
    whole: Contributions
    member: Contributions | None
    curves: list[Dependence]
    maps: list[Dependence]
    examples: dict[str, Example]


def example(model: Risk, columns: tuple[Column, ...], row: Array, background: Array) -> Example:
    shapley = contributions(model, row[None], background)
    risk = float(expit(shapley.base + shapley.values.sum()))
    return Example(row, risk, shapley.base, shapley.values[0], lime(model, columns, row))


def overview(
    model: Risk,
    columns: tuple[Column, ...],
    values: Array,
    background: Array,
    settings: ExplainSettings,
    seed: int,
) -> Overview:
    most = settings.rows if has_closed_form(model) else min(settings.rows, 100, max(10, 5000 // len(columns)))
    rows = values[np.random.default_rng(seed).permutation(len(values))[:most]]
    chunks = [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]
    parts = list(in_parallel([partial(contributions, model, chunk, background) for chunk in chunks]))
    whole = replace(parts[0], rows=rows, values=np.vstack([part.values for part in parts]))

    # An experiment may name columns that this cohort lacks; the leading predictors then stand in.
    at = {heading(column.name): j for j, column in enumerate(columns)}
    leading = whole.ranking[:_SHOWN].tolist()
    asked = list(rejoined(settings.dependence, lambda name: heading(name) in at))
    singles = [at[key] for key in map(heading, asked) if key in at]
    singles = singles if 0 < len(singles) == len(asked) else list(dict.fromkeys(singles + leading))[:_SHOWN]
    pairs = [
        [at[heading(name)] for name in pair] for pair in settings.pairs if set(map(heading, pair)) <= set(at)
    ]
    pairs = pairs or [[leading[0], other] for other in leading[1:3]]
    varied = [*([j] for j in singles), *pairs]
    drawn = list(in_parallel([partial(dependence, model, columns, rows[:100], some) for some in varied]))

    order = np.argsort(model.log_odds(background))
    profiles = {"lower": order[len(order) // 6], "higher": order[-1 - len(order) // 12]}
    return Overview(
        whole,
        tree_shap(model, settings.member, rows, background) if settings.member else None,
        drawn[: len(singles)],
        drawn[len(singles) :],
        {
            name: example(model, columns, _rounded(columns, background[i]), background)
            for name, i in profiles.items()
        },
    )


def _rounded(columns: tuple[Column, ...], profile: Array) -> Array:
    """Nobody has had 2.3 pregnancies."""
    return np.where([not np.any(np.mod(column.quantiles, 1)) for column in columns], profile.round(), profile)
