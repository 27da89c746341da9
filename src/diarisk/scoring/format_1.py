"""The migration from format 1, in which `model.skops` held the fitted trainers themselves.

The class paths, the attributes and the constants below are those of that release, and never change.
"""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtr

from diarisk.data.column import Column
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array
from diarisk.data.schema import Schema
from diarisk.scoring import foreign
from diarisk.scoring.card import Card
from diarisk.scoring.foreign import Trust
from diarisk.scoring.parts.additive import Curved, Linear
from diarisk.scoring.parts.base import Risk
from diarisk.scoring.parts.classic import Classifier, GaussianClasses, HiddenLayer, NearestRows
from diarisk.scoring.parts.combinations import MetaLearner, TwoStages, WeightedSum
from diarisk.scoring.parts.composite import ByLevel, Ensemble, Members, recalibrated
from diarisk.scoring.parts.encoding import Encoding
from diarisk.scoring.parts.kernel import Landmarks, SupportVectors
from diarisk.scoring.parts.steps import ColumnForest, ConstantFill, ForestFill, Selection
from diarisk.scoring.parts.symmetric_trees import SymmetricTrees, TargetEncoding
from diarisk.scoring.parts.trees import BoostedTrees, Forest, VotingTrees
from diarisk.scoring.predictor import Predictor
from diarisk.scoring.probe import normal_shares, of_mean_risk, probe
from diarisk.scoring.skops_file import SkopsFile

_LEAST_RISK = 1e-4
_SPLINE_REACH = 3.0
_TIE_MARGIN = 1e-7
_SELDOM_MISSING = 0.05
_FEWEST_GAPS = 20
# For finding the blanks that it misread:
_GRID = np.linspace(-3, 3, 61)
_WIDE = 64  # predictors
_HARMLESS_SWAY = 0.1  # in log-odds, as a root mean square
_HARMLESS_BIAS = 0.25  # in log-odds


class OldObject(Protocol):
    """An instance of a class of that release. `old["coef_"]` is what its `coef_` was."""

    class_path: str

    def __getitem__(self, name: str) -> Any: ...

    def attributes(self) -> dict[str, Any]: ...

    def restored(self) -> Any:
        """The object itself, for a class that is not ours."""


def migrated(content: bytes, card: Card, trust: Trust) -> Predictor:
    file = SkopsFile(content, trust)
    stored = file.value(file.root)
    model, old = part_of(stored["model"]), stored["schema"].attributes()
    columns = tuple(Column(**column.attributes()) for column in old["columns"])
    schema = Schema(**old | {"columns": columns, "outcome": Outcome(**old["outcome"].attributes())})
    schema = replace(schema, unaveraged=unaveraged(schema, model, stored["background"], card.rows))
    return Predictor(
        schema.only_for(card.where), model, stored["model"]["threshold_"], stored["background"], card
    )


def unaveraged(schema: Schema, model: Risk, background: Array, rows: int) -> tuple[str, ...]:
    """The predictors whose blank the model would misread, but for those that hardly matter even together."""
    shares = normal_shares(_GRID)
    optional = schema.may_be_unknown
    likely = np.array([column.at_shares(ndtr(_GRID)) for column in schema.columns])
    tried = np.column_stack([likely, np.where(optional, np.nan, likely[:, 0])])
    log_odds = probe(model, background[::8] if len(likely) <= _WIDE else background[:1], tried)
    known, blank = log_odds[..., :-1], log_odds[..., -1]
    # With few gaps, a blank was filled with the median. Only a category of over two levels gave it a level.
    mean, median = of_mean_risk(known, shares), known[..., len(_GRID) // 2]
    biased = np.abs([(mean - median).mean(axis=1), (mean - blank).mean(axis=1)]).min(axis=0) > _HARMLESS_BIAS
    missing = np.array([column.missing_share for column in schema.columns])
    filled = (np.round(missing * rows) < _FEWEST_GAPS) & [len(one.levels) <= 2 for one in schema.columns]
    unlearnt = (missing < _SELDOM_MISSING) | (filled & biased)
    squares = ((known - blank[..., None]) ** 2 @ shares).mean(axis=1) * (optional & unlearnt)
    order = np.argsort(squares, kind="stable")
    return tuple(schema.names[j] for j in sorted(order[np.cumsum(squares[order]) > _HARMLESS_SWAY**2]))


def part_of(old: OldObject) -> Any:
    """What scores as `old` did: a part, a user's own object, or None for a step that only trained."""
    path = old.class_path
    if not path.startswith("diarisk."):
        own = old.restored()
        # A user's subclass of one of our learners, which left the arithmetic to it.
        if not getattr(own, "log_odds", own).__module__.startswith("diarisk."):
            return own
        path = next(name for name in map(foreign.class_path, type(own).mro()) if name.startswith("diarisk."))
    name = path.rpartition(".")[2]
    return _learner(name, old) if ".learners." in path else _other(name, old)


def _learner(name: str, old: OldObject) -> Any:
    if name == "CatBoost":
        shares = old["shares_"]
        by_share = TargetEncoding(old["fill_"], tuple(map(int, shares)), tuple(shares.values()))
        return SymmetricTrees(by_share, old["blob_"], old["depth"])
    encoding = Encoding(**old["encoding_"].attributes())
    match name:
        case "Logistic":
            return Linear(encoding, old["coef_"], old["intercept_"])
        case "Spline":
            line = old["coef_"], old["intercept_"]
            return Curved(encoding, *line, old["curved_"], old["curves_"], _SPLINE_REACH)
        case "Kernel":
            points = old["outputs_"], old["stretch_"], old["landmarks_"]
            return Landmarks(encoding, *points, old["weights_"], old["intercept_"])
        case "Svm":
            width = len(encoding.source)
            points = np.arange(width), np.full(width, old["stretch_"]), old["vectors_"]
            return SupportVectors(encoding, *points, old["weights_"], old["intercept_"])
        case "NaiveBayes":
            return GaussianClasses(encoding, old["means_"], old["variances_"], old["priors_"], _LEAST_RISK)
        case "Neighbours":
            return NearestRows(
                encoding, old["rows_"], old["y_"], old["n_neighbors"], _TIE_MARGIN, _LEAST_RISK
            )
        case "NeuralNetwork":
            return HiddenLayer(encoding, old["weights_"], old["biases_"])
        case "Scikit":
            return Classifier(encoding, old["estimator_"].restored(), _LEAST_RISK)
        case "DecisionTree" | "RandomForest":
            return VotingTrees(encoding, _forest(old["forest_"]), _LEAST_RISK)
        case "GradientBoosting":
            return BoostedTrees(encoding, _forest(old["forest_"]), old["learning_rate"], old["intercept_"])
    raise ValueError(f"format 1 had no learner {name}")


def _other(name: str, old: OldObject) -> Any:
    match name:
        case "Recipe" | "RiskEnsemble":
            steps = tuple(filter(None, map(part_of, old["panel_"]["steps_"])))
            members = Members(steps, _named(old["panel_"]["learners_"]))
            ensemble = Ensemble(members, old["slopes_"], old["intercepts_"], part_of(old["combine_"]))
            return recalibrated(ensemble, intercept=old["shift_"])
        case "PerGroup":
            by_level = ByLevel(old["column"], old["at_"], _named(old["recipes_"]))
            return recalibrated(by_level, intercept=old["shift_"])
        case "Blend":
            return WeightedSum(old["weights_"], old["intercept_"])
        case "Stack":
            meta = recalibrated(part_of(old["meta_"]), old["slope_"], old["intercept_"])
            return MetaLearner(meta, old["used_"], old["passthrough"])
        case "Cascade":
            return TwoStages(old["cutoff"])
        case "Fill":
            return ConstantFill(old["fill_"])
        case "MissForest":
            forests = (ColumnForest(j, _forest(trees), classes) for j, trees, classes in old["forests_"])
            return ForestFill(part_of(old["start_"]), tuple(forests))
        case "ChiSquare" | "GeneticSelector":
            return Selection(old["kept_"])
        case "Smote":
            return None
    raise ValueError(f"format 1 had no class {name}")


def _named(olds: dict[str, OldObject]) -> dict[str, Any]:
    return {name: part_of(old) for name, old in olds.items()}


def _forest(old: OldObject) -> Forest:
    return Forest(**old.attributes())
