"""TreeSHAP for one member of an ensemble."""

import numpy as np

from diarisk.data.sample import Array
from diarisk.errors import DiariskError, unknown
from diarisk.explain.shapley import Contributions, kept_columns, unwrapped
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.composite import Ensemble
from diarisk.scoring.parts.trees import BoostedTrees

_NO_BOOSTER = "explain.member takes a gradient_boosting learner, in a model without model.by."


def tree_shap(model: Risk, member: str, rows: Array, background: Array) -> Contributions:
    """For a gradient-boosting member alone, on the values that the steps hand it."""
    import shap

    if not isinstance(ensemble := unwrapped(model), Ensemble):
        raise DiariskError(_NO_BOOSTER)
    if member not in (members := ensemble.members).learners:
        raise unknown("base learner (explain.member)", member, members.learners)
    if not isinstance(booster := members.learners[member], BoostedTrees):
        raise DiariskError(_NO_BOOSTER)
    forest, trees = booster.forest, []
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
        booster.encoding(members.prepared(part)).astype(np.float32) for part in (rows, background)
    )
    explainer = shap.TreeExplainer({"trees": trees}, theirs, feature_perturbation="interventional")
    values, kept = np.zeros(rows.shape), kept_columns(members, rows.shape[1])
    values[:, kept] = explainer.shap_values(ours, check_additivity=False)
    filled = rows.copy()
    filled[:, kept] = ours
    return Contributions(filled, values, float(booster.log_odds(members.prepared(background)).mean()), True)
