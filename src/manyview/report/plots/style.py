"""The look that all figures share."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from manyview.core.files import replacing
from manyview.report.plots.fonts import add_fonts, installed_font

PAGE_WIDTH = 7.2  # inches: two journal columns
FONT_SIZE = 8
GREY = "#555555"
MARKERS = "osD^vP*Xph"

_ABOUT_A_DECADE = 6
_STYLE: dict[str, Any] = {
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
    "svg.hashsalt": "manyview",
}
# Paul Tol's muted scheme, which is safe for colour-blind readers.
_VIEW_COLORS = (
    "#332288",
    "#CC6677",
    "#117733",
    "#DDAA33",
    "#66AADD",
    "#882255",
    "#44AA99",
    "#999933",
)


@contextmanager
def house_style(font: str | None = None, font_size: float = FONT_SIZE) -> Iterator[None]:
    style = _STYLE | {"font.size": font_size, "axes.titlesize": font_size + 1}
    if font:
        style["font.family"] = installed_font(font)
    with mpl.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A notebook shows it, and it is saved in the house style, though pyplot never saw it."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        add_fonts(self)
        with house_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=110)
        return content.getvalue()


def plain(text: str) -> str:
    """Keeps Matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


def view_colors(n_views: int) -> list[Any]:
    if n_views <= len(_VIEW_COLORS):
        return list(_VIEW_COLORS[:n_views])
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.92, n_views)))


def add_notes(
    figure: Figure, notes: Sequence[str], inches: tuple[float, float] | None = None
) -> None:
    """Small print in a strip under everything else. Call it last.

    The strip is added to the figure, unless that must be of so many `inches`.
    """
    size = mpl.rcParams["font.size"] - 1
    lines = textwrap.wrap(" ".join(notes), round(figure.get_figwidth() * 126 / size))
    if not lines:
        return
    width, height = figure.get_size_inches()
    strip = size / 58 * len(lines) + 0.06
    height -= min(strip, height / 2) if inches else 0
    share = strip / (height + strip)
    figure.set_size_inches(width, height + strip)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    # The layout makes room only for legends without an anchor, so it is settled first.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0, share, 1, 1 - share))
    text = plain("\n".join(lines))
    figure.text(0.01, share, text, va="top", fontsize=size, color=GREY)


def save_figure(path: Path, figure: Figure) -> None:
    undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
    add_fonts(figure)
    with replacing(path) as partial:
        figure.savefig(partial, metadata=undated)


def save_pages(path: Path, figures: Sequence[Figure]) -> None:
    with replacing(path) as partial, PdfPages(partial, metadata={"CreationDate": None}) as pages:
        for figure in figures:
            pages.savefig(figure)


def label_log_axis(axis: Axis, most_ticks: int = 10) -> None:
    """In plain numbers, where the axis spans too few decades for the powers of ten to do.

    They stand at 1, 2 and 5, or within one decade at even steps.
    """
    low, high = axis.get_view_interval()
    axis.set_minor_formatter(NullFormatter())
    if high / low < _ABOUT_A_DECADE:
        axis.set_major_locator(MaxNLocator(min(most_ticks, 5), steps=[1, 2, 5, 10]))
    elif 3 * np.log10(high / low) < most_ticks - 1:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        return
    axis.set_major_formatter("{x:g}")
