"""Search spaces, and tuning inside a recipe's own fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from diarisk.data.sample import Array, Sample
from diarisk.errors import DiariskError
from diarisk.models.base import Model
from diarisk.models.combiners import platt
from diarisk.models.crossfit import out_of_fold
from diarisk.models.folds import Fold
from diarisk.models.panel import Panel
from diarisk.parallel import reusing

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

Space = dict[str, dict[str, Any]]


def distribution(name: str, entry: dict[str, Any]) -> BaseDistribution:
    """`{low, high, log}` is a range, of whole numbers if both ends are whole; `{choices}` is a list."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    try:
        if "choices" in entry:
            return CategoricalDistribution(**entry)
        whole = all(isinstance(entry.get(end), int) for end in ("low", "high"))
        return IntDistribution(**entry) if whole else FloatDistribution(**entry)
    except (TypeError, ValueError) as error:
        raise DiariskError(f"The search space of {name} is wrong: {error}") from error


@dataclass(frozen=True)
class Tuner:
    """Gives each learner that has a space the settings with the least out-of-fold log loss.

    The settings that it came with compete too, so tuning has to earn any change.
    """

    spaces: dict[str, Space]
    trials: int = 20

    def tuned(self, panel: Panel, sample: Sample, folds: list[Fold], seed: int) -> Panel:
        with reusing(), _quiet_optuna():
            return Panel(
                panel.steps, {name: self._best(name, panel, sample, folds, seed) for name in panel.learners}
            )

    def _best(self, name: str, panel: Panel, sample: Sample, folds: list[Fold], seed: int) -> Model:
        import optuna

        def loss(learner: Model) -> float:
            return _calibrated_loss(
                out_of_fold(Panel(panel.steps, {name: learner}), sample, folds)[:, 0], sample
            )

        best = panel.learners[name]
        if not (space := {key: distribution(key, entry) for key, entry in self.spaces.get(name, {}).items()}):
            return best
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        least = loss(best)
        for _ in range(self.trials):
            trial = study.ask(space)
            learner = clone(panel.learners[name]).set_params(**trial.params)
            study.tell(trial, value := loss(learner))
            if value < least:
                best, least = learner, value
        return best


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _calibrated_loss(scores: Array, sample: Sample) -> float:
    """Log loss after calibration, since the recipe will calibrate whatever the learner gives."""
    slope, intercept = platt(scores, sample)
    eta = max(slope, 0) * scores + intercept
    return float(np.average(np.logaddexp(0, eta) - sample.y * eta, weights=sample.weight))
