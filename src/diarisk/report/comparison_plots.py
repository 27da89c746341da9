"""Several models on shared axes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from diarisk.evaluation.curves import Curves
from diarisk.evaluation.head_to_head import HeadToHead
from diarisk.evaluation.scores import Points
from diarisk.report.performance_plots import learners_roc
from diarisk.report.style import GREY, SERIES, Drawing, percent, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def drawings(paired: HeadToHead, points: Sequence[Points] = ()) -> dict[str, Drawing]:
    first = next(iter(paired.scored.values()))
    ranked = paired.scored | {one.title: replace(first, risk=one.points) for one in points}
    highest = max(float(one.threshold.max()) for one in paired.scored.values())
    return {
        "roc": partial(learners_roc, ranked),
        "calibration": partial(calibration, paired.curves),
        "decision_curve": partial(decision_curve, paired.curves, highest),
    }


def _line(k: int, label: str) -> dict[str, Any]:
    return {"color": SERIES[k % len(SERIES)], "ls": ("-", "--", "-.", ":")[k % 4], "label": short(label)}


def calibration(curves: dict[str, Curves], figure: Figure) -> None:
    axes, tables = figure.subplots(), [one.calibration for one in curves.values()]
    top = min(1.0, 1.08 * max(max(one.observed_high.max(), one.predicted.max()) for one in tables))
    axes.plot([0, top], [0, top], ":", color=GREY, label="Perfect calibration")
    for k, (label, points) in enumerate(zip(curves, tables, strict=True)):
        line = _line(k, label)
        axes.vlines(points.predicted, points.observed_low, points.observed_high, color=line["color"], lw=0.7)
        axes.plot(points.predicted, points.observed, marker="osD^"[k % 4], ms=3.5, lw=1, **line)
    axes.set(xlabel="Predicted risk", ylabel="Observed share with diabetes")
    axes.legend(loc="upper left")
    percent(axes)


def decision_curve(curves: dict[str, Curves], threshold: float, figure: Figure) -> None:
    axes, first = figure.subplots(), next(iter(curves.values())).by_threshold
    prevalence = first.treat_all.iloc[0]
    for k, (label, one) in enumerate(curves.items()):
        axes.plot(one.by_threshold.threshold, one.by_threshold.net_benefit, **_line(k, label))
    axes.plot(first.threshold, first.treat_all, ":", color=GREY, label="Treat all")
    axes.axhline(0, color="black", lw=0.8, label="Treat none")
    axes.set(
        xlabel="Risk at which one would act",
        ylabel="Net benefit (cases per person)",
        xlim=(0, min(0.95, max(1.5 * threshold, 3 * prevalence, 0.1))),
        ylim=(-0.15 * prevalence, 1.25 * prevalence),
    )
    axes.legend(loc="upper right")
    percent(axes, "x")
