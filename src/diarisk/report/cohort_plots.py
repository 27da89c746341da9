"""Figures of the patients, and of how their predictors were selected."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from diarisk.data.column import Column
from diarisk.data.sample import Array, Sample
from diarisk.evaluation.subgroups import Labels
from diarisk.models.summary import Searches, Summary
from diarisk.report.style import BLUE, CLASSES, GREY, RED, SERIES, Drawing, panels, percent, short, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def drawings(
    sample: Sample, columns: Sequence[Column], ranking: Array, groups: Labels | None, summary: Summary
) -> dict[str, Drawing]:
    """`ranking` puts the predictors that matter most first. `groups` splits the box plots."""
    first = ranking[:8]
    figures: dict[str, Drawing] = {
        "distributions": partial(distributions, sample.columns(first), [columns[j] for j in first])
    }
    if len(measured := [j for j in ranking if not columns[j].levels][:2]) == 2:
        figures["leading_measurements"] = partial(
            leading, sample.columns(measured), [columns[j] for j in measured], groups
        )
    for k, (group, recipe) in enumerate(summary.recipes.items(), 1):
        figures |= {
            f"genetic_{k}": partial(genetic, table.searches, group)
            for table in recipe.tables
            if table.searches
        }
    return figures


def distributions(sample: Sample, columns: list[Column], figure: Figure) -> None:
    all_axes = panels(figure, len(columns), height=2.3)
    for axes, column, values in zip(all_axes, columns, sample.values.T, strict=True):
        for label, (name, colour) in enumerate(CLASSES):
            seen = values[(sample.y == label) & ~np.isnan(values)]
            if column.levels:
                shown = np.sort(np.argsort(column.shares)[-8:])
                shares = np.bincount(seen.astype(int), minlength=len(column.levels))[shown] / max(
                    1, len(seen)
                )
                axes.barh(np.arange(len(shown)) + 0.4 * label - 0.2, shares, 0.4, color=colour, label=name)
                axes.set_yticks(range(len(shown)), [short(column.levels[k], 14) for k in shown], fontsize=7.5)
            else:
                low, high = np.nanquantile(values, [0.005, 0.995], method="nearest")
                step = np.ceil((high - low + 1) / 18) if not np.nanmax(values % 1) else 0
                edges = (
                    np.arange(low - 0.5, high + step, step)
                    if step
                    else np.histogram_bin_edges([low, high], 18)
                )
                axes.stairs(
                    np.histogram(seen, edges)[0] / max(1, len(seen)),
                    edges,
                    color=colour,
                    ls=("--", "-")[label],
                    label=name,
                )
        percent(axes, "x" if column.levels else "y")
        axes.set_xlabel(wrapped(column.title))
    figure.supylabel("Share of the group", fontsize=9)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def leading(sample: Sample, columns: list[Column], groups: Labels | None, figure: Figure) -> None:
    *boxes, scatter = panels(figure, 3, height=3.1)
    groups = groups or Labels([""], np.zeros(len(sample), dtype=int))
    levels = np.unique(groups.codes)[:6]
    shown = sample.rows(np.random.default_rng(0).permutation(len(sample))[:1500])
    for label, (name, colour) in enumerate(CLASSES):
        for axes, column, values in zip(boxes, columns, sample.values.T, strict=True):
            parts = [
                values[(groups.codes == level) & (sample.y == label) & ~np.isnan(values)] for level in levels
            ]
            lines: dict[str, Any] = {
                f"{part}props": {"color": colour} for part in ("box", "whisker", "cap", "median")
            }
            places = np.arange(len(levels)) + 0.36 * label - 0.18
            axes.boxplot(
                [part if len(part) >= 5 else [] for part in parts],
                positions=places,
                widths=0.3,
                showfliers=False,
                **lines,
            )
            axes.set_xticks(range(len(levels)), [wrapped(groups.names[level], 9) for level in levels])
            axes.set_ylabel(wrapped(column.title))
        y, x = shown.values[shown.y == label].T
        scatter.scatter(
            x, y, s=7, color=colour, marker="o^"[label], alpha=0.55, lw=0, label=name, rasterized=True
        )
    scatter.set(xlabel=wrapped(columns[1].title), ylabel=wrapped(columns[0].title))
    figure.legend(loc="outside upper center", ncols=2, markerscale=2.5)


def genetic(searches: Searches, group: str, figure: Figure) -> None:
    frequency, stability, forward = panels(figure, 3, height=3.2)
    held, top = searches.held, searches.ranking[:12]
    colours = [RED if j in searches.kept else BLUE for j in top]
    frequency.barh(
        [f"{k}. {short(searches.names[j], 22)}" for k, j in enumerate(top, 1)],
        held.mean(axis=0)[top],
        color=colours,
    )
    frequency.set(xlabel="Share of searches", title="Frequency (kept in red)", ylim=(len(top) - 0.5, -0.5))
    percent(frequency, "x")
    ranks = np.argsort(np.argsort(-np.cumsum(held, axis=0), axis=1, kind="stable"), axis=1) + 1
    for j, colour in zip(top, SERIES, strict=False):
        stability.plot(np.arange(len(held)) + 1, ranks[:, j], color=colour, lw=1)
    stability.set(
        xlabel="Searches so far",
        ylabel="Rank",
        title="Rank stability",
        ylim=(min(12, held.shape[1]) + 0.5, 0.5),
    )
    forward.plot(np.arange(len(searches.forward)) + 1, searches.forward, "o-", color=BLUE, ms=3)
    forward.axhline(0.99 * searches.forward.max(), ls=":", color=GREY)
    forward.set(
        xlabel="Leading predictors used", ylabel="Nearest-centroid accuracy", title="Forward selection"
    )
    forward.locator_params(axis="x", integer=True)
    percent(forward, "y")
    figure.suptitle(group)
