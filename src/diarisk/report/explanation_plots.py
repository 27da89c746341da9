"""Figures of what drives the risks."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.explain.dependence import Dependence
from diarisk.explain.lime import Lime
from diarisk.explain.overview import Example, Overview
from diarisk.explain.shapley import Contributions
from diarisk.report.style import BLUE, GREY, RED, Drawing, panels, percent, short, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST = 15
Columns = Sequence[Column]


def drawings(overview: Overview, columns: Columns) -> dict[str, Drawing]:
    figures: dict[str, Drawing] = {"partial_dependence": partial(dependence, overview.curves)}
    if overview.maps:
        figures["interactions"] = partial(interactions, overview.maps)
    for prefix, shapley in (("shap", overview.whole), ("member_shap", overview.member)):
        if shapley:
            figures[f"{prefix}_bar"] = partial(bar, shapley, columns)
            figures[f"{prefix}_beeswarm"] = partial(beeswarm, shapley, columns)
    for name, one in overview.examples.items():
        figures |= {f"{name}_risk_{kind}": drawing for kind, drawing in of_example(one, columns).items()}
    return figures


def of_example(example: Example, columns: Columns) -> dict[str, Drawing]:
    return {
        "waterfall": partial(waterfall, example, columns),
        "force": partial(force, example, columns),
        "lime": partial(lime, example.lime),
    }


def _listed(figure: Figure, names: Sequence[str]) -> Axes:
    """Axes with a row for each name, the first on top."""
    figure.set_size_inches(4.6, 1.1 + 0.26 * len(names))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), map(short, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, color=GREY, lw=0.6)
    return axes


def _scale(shapley: Contributions) -> str:
    return "log-odds" if shapley.exact else "log-odds, approximate"


def bar(shapley: Contributions, columns: Columns, figure: Figure) -> None:
    order = shapley.ranking[:_MOST]
    axes = _listed(figure, [columns[j].label or columns[j].name for j in order])
    axes.barh(range(len(order)), np.abs(shapley.values[:, order]).mean(axis=0), color=BLUE, height=0.65)
    axes.set_xlabel(f"Mean |SHAP| ({_scale(shapley)})")


def beeswarm(shapley: Contributions, columns: Columns, figure: Figure) -> None:
    from matplotlib import colormaps
    from matplotlib.cm import ScalarMappable

    order, colours = shapley.ranking[:_MOST], colormaps["viridis"].with_extremes(bad="#c4c7cc")
    two = [f" ({short(column.levels[1], 10)})" if len(column.levels) == 2 else "" for column in columns]
    axes = _listed(figure, [short(columns[j].label or columns[j].name, 22) + two[j] for j in order])
    for place, j in enumerate(order):
        x, value = shapley.values[:, j], shapley.rows[:, j]
        height = rankdata(value, nan_policy="omit") / max(1, int(np.sum(~np.isnan(value))))
        height = {0: height, 2: value}.get(len(columns[j].levels), value * np.nan)
        bins = np.rint(60 * x / (np.ptp(shapley.values) or 1))
        crowd = np.array([np.sum(bins[:i] == bins[i]) for i in range(len(x))])
        y = place + 0.4 * (-1) ** crowd * ((crowd + 1) // 2) / max(4, crowd.max() / 2)
        axes.scatter(x, y, color=colours(height), s=7, lw=0, rasterized=True)
    axes.set_xlabel(f"SHAP ({_scale(shapley)})")
    scale = figure.colorbar(ScalarMappable(cmap=colours), ax=axes, aspect=35)
    scale.set_ticks([0, 1], labels=["Low", "High"])


def _pieces(example: Example, columns: Columns, most: int) -> tuple[list[str], Array]:
    """The largest contributions, and the rest as one."""
    order = np.argsort(-np.abs(example.contributions))
    top, rest = (order, order[:0]) if len(order) <= most + 1 else (order[:most], order[most:])
    names = [
        f"{short(columns[j].label or columns[j].name, 20)} = {columns[j].show(example.row[j])}" for j in top
    ]
    if not len(rest):
        return names, example.contributions[top]
    return [*names, f"{len(rest)} others"], np.append(
        example.contributions[top], example.contributions[rest].sum()
    )


def _risk_axis(axes: Axes, example: Example) -> None:
    axes.xaxis.set_major_formatter(
        lambda log_odds, _: f"{100 * expit(log_odds):.2g}%" if log_odds < 4.5 else ">99%"
    )
    axes.set_xlabel("Risk (spaced by log-odds)")
    axes.set_title(f"From a typical {expit(example.base):.1%} to {example.risk:.1%}")


def waterfall(example: Example, columns: Columns, figure: Figure) -> None:
    names, sizes = _pieces(example, columns, 8)
    axes = _listed(figure, names)
    axes.lines[0].set_xdata([example.base] * 2)
    ends = example.base + np.cumsum(sizes[::-1])[::-1]
    bars = axes.barh(
        range(len(sizes)),
        sizes,
        left=ends - sizes,
        height=0.65,
        color=[RED if size > 0 else BLUE for size in sizes],
    )
    axes.bar_label(bars, [f"{size:+.2f}" for size in sizes], padding=2, fontsize=7.5)
    low, high = min(ends.min(), example.base), max(ends.max(), example.base)
    axes.set_xlim(low - 0.25 * (high - low) - 0.01, high + 0.25 * (high - low) + 0.01)
    _risk_axis(axes, example)


def force(example: Example, columns: Columns, figure: Figure) -> None:
    """What raises the risk pushes from the left, what lowers it from the right, and they meet at the risk."""
    figure.set_size_inches(9.2, 1.7)
    axes, (names, sizes) = figure.subplots(), _pieces(example, columns, 8)
    meeting = example.base + sizes.sum()
    edges = {True: meeting, False: meeting}
    for name, size in zip(names, sizes, strict=True):
        start = edges[size > 0] = edges[size > 0] - size
        axes.barh(0, size, left=start, color=RED if size > 0 else BLUE, edgecolor="white", height=0.6)
        if (share := abs(size) / (np.abs(sizes).sum() or 1)) > 0.07:
            axes.text(start + size / 2, 0, "→" if size > 0 else "←", color="white", ha="center", va="center")
            words = "\n".join(short(part, int(135 * share)) for part in name.rsplit(" = ", 1))
            axes.text(start + size / 2, -0.4, words, ha="center", va="top", fontsize=7.5)
    axes.vlines(meeting, -0.35, 0.5, color="black")
    axes.set(yticks=[], ylim=(-1.1, 0.5))
    axes.spines["left"].set_visible(False)
    _risk_axis(axes, example)


def lime(local: Lime, figure: Figure) -> None:
    order = np.argsort(-np.abs(local.weights))[:9]
    axes = _listed(figure, [local.conditions[j] for j in order])
    axes.barh(
        range(len(order)),
        100 * local.weights[order],
        height=0.65,
        color=[RED if local.weights[j] > 0 else BLUE for j in order],
    )
    axes.set(xlabel="Change in risk (percentage points)", title=f"LIME (R² {local.fit:.2f})")


def _along(axes: Axes, which: str, column: Column, grid: Array) -> Array:
    """Label an axis, and give the places of the grid's values on it."""
    axis = getattr(axes, f"{which}axis")
    axis.set_label_text(wrapped(column.title))
    if not column.levels:
        return grid
    slant = {"rotation": 35, "ha": "right"} if which == "x" and len(grid) > 2 else {}
    axis.set_ticks(range(len(grid)), [short(column.show(code), 16) for code in grid], **slant)
    return np.arange(len(grid))


def dependence(curves: list[Dependence], figure: Figure) -> None:
    all_axes = panels(figure, len(curves), height=2.7, sharey=True)
    for axes, curve in zip(all_axes, curves, strict=True):
        places = _along(axes, "x", curve.columns[0], curve.grids[0])
        if curve.columns[0].levels:
            axes.bar(places, curve.risk, color=BLUE, width=0.6)
        else:
            axes.plot(places, curve.risk, color=BLUE)
        percent(axes, "y")
    all_axes[0].set(ylabel="Mean risk", ylim=(0, None))


def interactions(maps: list[Dependence], figure: Figure) -> None:
    for axes, pair in zip(panels(figure, len(maps), across=2, height=3), maps, strict=True):
        x, y = (
            _along(axes, which, column, grid)
            for which, column, grid in zip("xy", pair.columns, pair.grids, strict=True)
        )
        figure.colorbar(
            axes.pcolormesh(x, y, 100 * pair.risk.T, cmap="viridis", shading="nearest"),
            ax=axes,
            label="Mean risk (%)",
        )
    figure.set_figwidth(4.6 * min(2, len(maps)))
