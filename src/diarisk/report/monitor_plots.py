"""A version's batches over time. Each batch is an entry of `batches` in a monitoring run's results."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.metrics import TITLES
from diarisk.report.style import BLUE, GREY, RED, Drawing, panels, percent, short
from diarisk.scoring.card import Usual

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Batches = list[dict[str, Any]]
_MOST_LABELS, _MOST_PREDICTORS = 12, 30


def drawings(batches: Batches, usual: Usual, validated: Metrics) -> dict[str, Drawing]:
    figures: dict[str, Drawing] = {
        "trend": partial(trend, batches, usual),
        "shifts": partial(shifts, batches),
    }
    if any(batch["metrics"] for batch in batches):
        figures["performance"] = partial(performance, batches, validated)
    return figures


def _periods(axes: Axes, batches: Batches) -> None:
    at = range(0, len(batches), -(-len(batches) // _MOST_LABELS))
    axes.set_xticks(at, [short(batches[k]["period"], 24) for k in at], rotation=40, ha="right")
    axes.set_xlim(-0.5, len(batches) - 0.5)


def trend(batches: Batches, usual: Usual, figure: Figure) -> None:
    shown = {
        "mean_risk": ("Mean risk", usual.mean_risk),
        "flagged": ("Flagged", usual.flagged),
        "refused": ("Given no risk", 0.0),
    }
    alarmed = np.flatnonzero([bool(batch["alarms"]) for batch in batches])
    for axes, (name, (title, before)) in zip(panels(figure, 3, height=3.1), shown.items(), strict=True):
        values = np.array([batch[name] for batch in batches], dtype=float)
        axes.plot(values, "o-", color=BLUE, ms=4)
        axes.plot(alarmed, values[alarmed], "X", color=RED, ms=8)
        axes.axhline(before, ls=":", color=GREY)
        top = 1.15 * np.nanmax([*values, before, 0.02])
        axes.set(title=title, ylim=(-0.04 * top, top))
        _periods(axes, batches)
        percent(axes, "y")


def performance(batches: Batches, validated: Metrics, figure: Figure) -> None:
    aims = {"auroc": validated["auroc"].value, "observed_over_expected": 1.0, "calibration_slope": 1.0}
    at = [k for k, batch in enumerate(batches) if batch["metrics"]]
    for axes, (name, aim) in zip(panels(figure, 3, height=3.1), aims.items(), strict=True):
        value, low, high = np.array([list(batches[k]["metrics"][name].values()) for k in at], dtype=float).T
        axes.vlines(at, low, high, color=BLUE, lw=1)
        axes.plot(at, value, "o-", color=BLUE, ms=4, lw=1)
        axes.axhline(aim, ls=":", color=GREY)
        axes.set_title(TITLES[name])
        _periods(axes, batches)


def shifts(batches: Batches, figure: Figure) -> None:
    names = [row["predictor"] for row in batches[-1]["shift"]]
    moved = np.array([[row["shift"] for row in batch["shift"]] for batch in batches], dtype=float).T
    largest = np.argsort(-np.abs(np.nan_to_num(moved, nan=9)).max(axis=1), kind="stable")[:_MOST_PREDICTORS]
    figure.set_size_inches(min(9.2, 4.6 + 0.3 * len(batches)), 1.6 + 0.24 * len(largest))
    axes = figure.subplots()
    axes.set_facecolor("#9aa1ab")
    image = axes.imshow(moved[largest], cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    axes.set_yticks(range(len(largest)), [short(names[j]) for j in largest])
    _periods(axes, batches)
    figure.colorbar(image, label="Shift, in standard deviations", extend="both")
