"""One look for every figure, in Okabe and Ito's colour-blind safe palette: PNG for pages, PDF for papers."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diarisk import progress
from diarisk.files import replacing
from diarisk.parallel import in_parallel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#6b7280",
)
SERIES = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY, "black")
CLASSES = (("No diabetes", BLUE), ("Diabetes", RED))
Drawing = Callable[["Figure"], None]
_STYLE: Any = {
    "figure.figsize": (4.6, 3.7),
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "legend.frameon": False,
    "text.parse_math": False,  # a column's name is text, dollar signs and all
}


@dataclass(frozen=True)
class Picture:
    png: bytes
    pdf: bytes

    @property
    def uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def render(drawings: Mapping[str, Drawing], footnote: str = "") -> dict[str, Picture]:
    """The `footnote` goes on every figure, as each may be lifted from the report."""
    pictures = in_parallel([partial(_render, drawing, footnote) for drawing in drawings.values()])
    return dict(zip(drawings, progress.track(pictures, "Drawing", len(drawings)), strict=True))


def _render(drawing: Drawing, footnote: str) -> Picture:
    import matplotlib.style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure(dpi=160, layout="constrained")
        FigureCanvasAgg(figure)
        drawing(figure)
        if footnote:
            warning = figure.get_supxlabel()
            figure.set_figheight(figure.get_figheight() + 0.2)
            figure.supxlabel(f"{footnote}\n{warning}".strip(), color=RED if warning else GREY, fontsize=8)
        if engine := figure.get_layout_engine():  # lay out once, not once for each file
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue())


def save(pictures: Mapping[str, Picture], folder: Path) -> None:
    for name, picture in pictures.items():
        for suffix, content in (("png", picture.png), ("pdf", picture.pdf)):
            with replacing(folder / f"{name}.{suffix}") as draft:
                draft.write_bytes(content)


def panels(
    figure: Figure, count: int, across: int = 4, height: float = 2.4, sharey: bool = False
) -> list[Axes]:
    rows, across = -(-count // across), min(across, count)
    figure.set_size_inches(max(4.6, min(9.2, 3.4 * across)), height * rows)
    axes = list(figure.subplots(rows, across, squeeze=False, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def percent(axes: Axes, which: str = "xy") -> None:
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def short(text: str, width: int = 34) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def wrapped(text: str, width: int = 28) -> str:
    return textwrap.fill(short(text, 2 * width), width)
