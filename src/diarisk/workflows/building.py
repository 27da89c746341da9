"""From settings to a recipe, and the same recipe in words."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from diarisk.config.settings import Settings
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError, unknown
from diarisk.models.base import Model
from diarisk.models.combiners import Blend, Cascade, Combiner, Stack
from diarisk.models.estimator import Estimator
from diarisk.models.per_group import PerGroup
from diarisk.models.recipe import Composite, Recipe
from diarisk.models.summary import Summary
from diarisk.report import weighing


def _made(entry: dict[str, Any], key: str, **extra: Any) -> Any:
    if not entry:
        return None
    if "_target_" not in entry:
        raise DiariskError(
            f"Choose a {key} option before setting {key}.{next(iter(entry))}. See `diarisk train --help`."
        )
    try:
        return instantiate(
            {name: value for name, value in entry.items() if name != "space"}, _convert_="all", **extra
        )
    except InstantiationException as error:
        raise DiariskError(f"The config of {key} is wrong: {error.__cause__ or error}") from error


def learner(settings: Settings, name: str) -> Model:
    if name not in settings.learner:
        raise unknown("learner", name, settings.learner)
    made: Model = _made(settings.learner[name], f"learner.{name}")
    return made


def _combiner(settings: Settings) -> Combiner:
    model = settings.model
    match model.combine:
        case "blend":
            return Blend()
        case "cascade":
            return Cascade(model.cutoff)
        case "stack":
            return Stack(learner(settings, model.meta), tuple(model.use), model.passthrough)
    combiner: Combiner = _made(model.combine, "model.combine")
    return combiner


def build_recipe(settings: Settings) -> Recipe:
    model = settings.model
    learners = {name: learner(settings, name) for name in model.learners}
    if model.variants and model.combine != "stack":
        raise DiariskError("model.variants describes stacks, so it needs model.combine=stack.")
    return Recipe(
        learners,
        _combiner(settings),
        impute=_made(settings.impute, "impute"),
        select=_made(settings.select, "select"),
        balance=_made(settings.balance, "balance"),
        threshold=_made(settings.threshold, "threshold"),
        tune=_made(
            settings.tune, "tune", spaces={name: settings.learner[name].get("space", {}) for name in learners}
        ),
        folds=model.folds,
        # Only a stack's meta-learner or a blend could undo the balancing, so a cascade always recalibrates.
        recalibrate=model.recalibrate or model.combine == "cascade",
        prevalence=settings.data.prevalence,
        random_state=settings.seed,
    )


def build_model(settings: Settings) -> Composite:
    model, recipe = settings.model, build_recipe(settings)
    if not model.by:
        return recipe
    variants: dict[str, Combiner] = {
        level: Stack(learner(settings, variant.meta), tuple(variant.use), model.passthrough)
        for variant in model.variants
        for level in [*variant.levels, *[settings.data.male] * ("male" in variant.levels)]
    }
    return PerGroup(model.by, recipe, variants)


def method_in_words(settings: Settings, recipe: Recipe, summary: Summary, weighting: Weighting) -> str:
    """The fitted model's method, for the card and the methods paragraph."""
    sentences = (
        [f"A separate model was fitted for each level of {settings.model.by}."] if settings.model.by else []
    )
    if settings.data.complete_cases:
        sentences.append("Only complete rows were used.")
    elif recipe.impute is not None:
        sentences.append(f"Missing values were imputed by {recipe.impute.words}.")
    else:
        sentences.append("Each learner dealt with missing values by itself, from its training rows.")
    sentences.append(
        "In scoring, a blank in a predictor that training seldom lacked is averaged over its likely values, "
        "from a Gaussian copula for each outcome."
    )
    if recipe.select is not None:
        sentences.append(f"Predictors were ranked and selected by {recipe.select.words}.")
    if recipe.balance is not None:
        sentences.append(
            f"Training folds were balanced by {recipe.balance.words}, and the risks recalibrated "
            "on real rows."
        )
    if recipe.tune is not None:
        sentences.append(f"Each learner was tuned on inner folds by {recipe.tune.trials} Optuna trials.")
    for group, one in summary.recipes.items():
        subject = f"For {group}, the model" if group else "The model"
        sentences.append(f"{subject} is {one.combination}, from {recipe.folds} inner folds.")
    sentences.append(weighing.in_fitting(weighting, _taking_no_weights(build_model(settings))))
    return " ".join(filter(None, sentences))


def _taking_no_weights(model: Composite) -> list[str]:
    parts = (part for part in model.get_params().values() if isinstance(part, Estimator))
    return list(dict.fromkeys(part.words for part in parts if not part.takes_weights))
