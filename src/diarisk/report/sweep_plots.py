"""Figures of a sweep: how it went, and which settings mattered."""

from typing import TYPE_CHECKING

import numpy as np

from diarisk.report.style import BLUE, RED, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def history(losses: dict[int, float], figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(list(losses), list(losses.values()), "o", color=BLUE, ms=4, label="Trial")
    axes.step(
        list(losses),
        np.minimum.accumulate(list(losses.values())),
        where="post",
        color=RED,
        label="Best so far",
    )
    axes.set(xlabel="Trial", ylabel="Validated log loss, uncorrected")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside upper center", ncols=2)


def importance(shares: dict[str, float], figure: Figure) -> None:
    figure.set_size_inches(4.6, 1 + 0.3 * len(shares))
    axes = figure.subplots()
    axes.barh(
        [short(name.removeprefix("learner."), 40) for name in shares],
        list(shares.values()),
        color=BLUE,
        height=0.65,
    )
    axes.set(xlabel="Optuna's importance (share)", ylim=(len(shares) - 0.4, -0.6))
