"""Figures of how well the risks held up."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.curves import Curves
from diarisk.evaluation.evaluation import Evaluation
from diarisk.evaluation.incidence import RiskGroup
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Subgroup
from diarisk.report.style import (
    BLUE,
    CLASSES,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SERIES,
    Drawing,
    panels,
    percent,
    short,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def drawings(evaluation: Evaluation, threshold: float, leaky: bool = False) -> dict[str, Drawing]:
    curves, metrics = evaluation.curves, evaluation.metrics
    figures: dict[str, Drawing] = {
        "roc": partial(roc, curves, metrics),
        "calibration": partial(calibration, curves),
        "decision_curve": partial(decision_curve, curves, threshold),
        "risk_by_outcome": partial(risk_by_outcome, evaluation.scored, threshold),
        "precision_recall": partial(precision_recall, curves, metrics),
        "confusion_matrix": partial(confusion, {"": evaluation.scored}),
    }
    if evaluation.learners:
        figures["learners_roc"] = partial(learners_roc, {"model": evaluation.scored} | evaluation.learners)
        figures["learners_confusion"] = partial(confusion, evaluation.learners)
    if evaluation.horizon:
        figures["cumulative_incidence"] = partial(incidence, evaluation.risk_groups, evaluation.horizon)
    if judged := [group for group in evaluation.subgroups if group.metrics][:40]:
        figures["subgroups"] = partial(subgroups, judged, metrics)
    return (
        {name: partial(_labelled_leaky, drawing) for name, drawing in figures.items()} if leaky else figures
    )


def _labelled_leaky(drawing: Drawing, figure: Figure) -> None:
    drawing(figure)
    figure.supxlabel("Leaky protocol: copies of a row crossed the split", color=RED, fontsize=9)


def roc(curves: Curves, metrics: Metrics, figure: Figure) -> None:
    axes, line = figure.subplots(), curves.roc
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="Chance")
    axes.fill_between(
        line.false_positive_rate, line.sensitivity_low, line.sensitivity_high, color=BLUE, alpha=0.18, lw=0
    )
    axes.plot(
        [0, *line.false_positive_rate],
        [0, *line.sensitivity],
        color=BLUE,
        label=f"AUROC {metrics['auroc']:.2f}",
    )
    axes.plot(
        1 - metrics["specificity"].value,
        metrics["sensitivity"].value,
        "o",
        color=RED,
        label="At the threshold",
    )
    axes.set(xlabel="People without diabetes flagged (1 − specificity)", ylabel="Cases found (sensitivity)")
    axes.legend(loc="lower right")
    percent(axes)


def learners_roc(predictions: dict[str, Predictions], figure: Figure) -> None:
    axes = figure.subplots()
    grid = np.linspace(0, 1, 201)
    for k, (name, scored) in enumerate(predictions.items()):
        cuts = np.unique(np.quantile(scored.risk, grid, method="nearest"))
        step = np.searchsorted(cuts, scored.risk, "right") - 1
        flagged = (
            np.bincount(2 * step + scored.y, scored.weight, 2 * len(cuts)).reshape(-1, 2)[::-1].cumsum(axis=0)
        )
        x, y = np.vstack([[0, 0], flagged / flagged[-1]]).T
        axes.plot(
            x,
            y,
            color=SERIES[k % len(SERIES)],
            ls=("-", "--", "-.", ":")[k % 4],
            lw=1.1 if k else 2,
            label=name,
        )
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
    axes.legend(loc="lower right")
    percent(axes)


def precision_recall(curves: Curves, metrics: Metrics, figure: Figure) -> None:
    axes, line = figure.subplots(), curves.by_threshold.query("sensitivity > 0")
    axes.fill_between(line.sensitivity, line.ppv_low, line.ppv_high, color=BLUE, alpha=0.18, lw=0)
    axes.plot(
        line.sensitivity, line.ppv, color=BLUE, label=f"Average precision {metrics['average_precision']:.2f}"
    )
    axes.axhline(line.ppv.iloc[0], ls=":", color=GREY, label="Flagging everyone")
    axes.set(xlabel="Cases found (recall)", ylabel="Flagged people who are cases (precision)", ylim=(0, 1.02))
    figure.legend(loc="outside upper center")
    percent(axes)


def calibration(curves: Curves, figure: Figure) -> None:
    axes, points = figure.subplots(), curves.calibration
    top = min(1.0, 1.08 * max(points.observed_high.max(), points.predicted.max()))
    axes.plot([0, top], [0, top], ":", color=GREY, label="Perfect calibration")
    axes.vlines(points.predicted, points.observed_low, points.observed_high, color=BLUE, lw=1)
    axes.plot(points.predicted, points.observed, "o-", color=BLUE, ms=4, lw=1, label="Groups of equal size")
    axes.set(xlabel="Predicted risk", ylabel="Observed share with diabetes")
    axes.legend(loc="upper left")
    percent(axes)


def decision_curve(curves: Curves, threshold: float, figure: Figure) -> None:
    axes, prevalence = figure.subplots(), curves.by_threshold.treat_all.iloc[0]
    line = curves.by_threshold[
        curves.by_threshold.threshold <= min(0.95, max(1.5 * threshold, 3 * prevalence, 0.1))
    ]
    axes.fill_between(
        line.threshold, line.net_benefit_low, line.net_benefit_high, color=BLUE, alpha=0.18, lw=0
    )
    axes.plot(line.threshold, line.net_benefit, color=BLUE, label="The model")
    axes.plot(line.threshold, line.treat_all, "--", color=ORANGE, label="Treat all")
    axes.axhline(0, color="black", lw=0.8, label="Treat none")
    axes.axvline(threshold, ls=":", color=GREY, label="Threshold")
    axes.set(
        xlabel="Risk at which one would act",
        ylabel="Net benefit (cases per person)",
        ylim=(-0.15 * prevalence, 1.25 * prevalence),
    )
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handlelength=1.5)
    percent(axes, "x")


def risk_by_outcome(scored: Predictions, threshold: float, figure: Figure) -> None:
    axes = figure.subplots()
    edges = np.linspace(0, min(1.0, 1.05 * max(scored.risk.max(), threshold)), 26)
    for label, (name, colour) in enumerate(CLASSES):
        group = scored.where(scored.y == label)
        shares = np.histogram(group.risk, edges, weights=group.weight)[0] / group.weight.sum()
        axes.stairs(shares, edges, fill=True, color=colour, alpha=0.2)
        axes.stairs(shares, edges, color=colour, ls=("--", "-")[label], label=name)
    axes.axvline(threshold, ls=":", color=GREY, label="Threshold")
    axes.set(xlabel="Predicted risk", ylabel="Share of the group")
    figure.legend(loc="outside upper center", ncols=3)
    percent(axes)


def confusion(predictions: dict[str, Predictions], figure: Figure) -> None:
    all_axes = panels(figure, len(predictions), height=3.7 if len(predictions) == 1 else 2.2)
    for axes, (name, scored) in zip(all_axes, predictions.items(), strict=True):
        table, people = (
            np.array([[cells["tp"], cells["fn"]], [cells["fp"], cells["tn"]]])
            for cells in (scored.confusion(), scored.confusion(weighted=True))
        )
        shares = people / people.sum(axis=1, keepdims=True)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.1)
        for (i, j), count in np.ndenumerate(table):
            words = f"{count:,.{int(count % 1 > 0)}f}\n({shares[i, j]:.0%})"
            axes.text(
                j + 0.5,
                i + 0.5,
                words,
                ha="center",
                va="center",
                color="white" if shares[i, j] > 0.6 else "black",
            )
        axes.set_xticks([0.5, 1.5], ["Flagged", "Not flagged"])
        axes.set_yticks([0.5, 1.5], ["Diabetes", "No diabetes"], rotation=90, va="center")
        axes.set(title=name, ylim=(2, 0))


def incidence(groups: list[RiskGroup], horizon: float, figure: Figure) -> None:
    figure.set_size_inches(6.4, 4.6)
    axes, table = figure.subplots(2, sharex=True, height_ratios=(3.6, 1))
    marks = np.linspace(0, horizon, len(groups[0].at_risk))
    for k, (group, colour) in enumerate(zip(groups[::-1], (RED, ORANGE, GREEN, BLUE), strict=False)):
        years = np.linspace(0, horizon, len(group.incidence))
        axes.step(
            years, group.incidence, where="post", color=colour, ls=("-", "--", "-.", ":")[k], label=group.name
        )
        axes.plot(horizon, group.predicted, "D", color=colour, ms=4)
        for mark, rows in zip(marks, group.at_risk, strict=True):
            table.text(mark, k, f"{rows:,}", ha="center", va="center", fontsize=8)
    axes.plot([], [], "D", color=GREY, ms=4, label="Mean predicted risk")
    axes.set(
        ylabel="Cumulative incidence", xlabel="Years", xticks=marks, xlim=(-0.06 * horizon, 1.06 * horizon)
    )
    axes.tick_params(labelbottom=True)
    axes.legend(loc="upper left", title="Predicted risk", alignment="left")
    percent(axes, "y")
    table.set_title("Number at risk", loc="left")
    table.set_yticks(range(len(groups)), [group.name for group in groups[::-1]], fontsize=8)
    table.set_ylim(len(groups) - 0.5, -0.5)
    table.tick_params(length=0, labelbottom=False)
    table.set_frame_on(False)


def subgroups(groups: list[Subgroup], overall: Metrics, figure: Figure) -> None:
    shown = {
        "auroc": "AUROC",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "observed_over_expected": "Observed / expected",
    }
    all_axes = panels(figure, len(shown), height=0.8 + 0.26 * len(groups), sharey=True)
    for axes, (name, title) in zip(all_axes, shown.items(), strict=True):
        value, low, high = np.array([group.metrics[name] for group in groups if group.metrics]).T
        axes.axvline(overall[name].value, ls=":", color=GREY)
        axes.hlines(range(len(groups)), low, high, color=BLUE, lw=1)
        axes.plot(value, range(len(groups)), "o", color=BLUE, ms=4)
        axes.set(xlabel=title, ylim=(len(groups) - 0.5, -0.5))
    all_axes[0].set_yticks(range(len(groups)), [short(f"{group.column}: {group.level}") for group in groups])
