"""One law with its data and residuals: all views together, or a panel for each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.lib.stride_tricks import sliding_window_view

from manyview.report.plots.formula import spelling_notes, typeset_law
from manyview.report.plots.scene import Scene, Series, scale_axis, view_title
from manyview.report.plots.sheet import draw_sheet
from manyview.report.plots.style import (
    FONT_SIZE,
    GREY,
    MARKERS,
    PAGE_WIDTH,
    Picture,
    add_notes,
    plain,
    view_colors,
)

VIEWS_A_PAGE = 40

MOST_TOGETHER, _ALWAYS_TOGETHER = 8, 3
_CROWDED, _CELLS = 0.6, 30  # the share of points that have another view's beside them, on this grid
_FLATTENED = 0.1  # a view's height or width, as a share of the plot's
_MOST_WITH_RESIDUALS = 16  # panels
_INPUTS_A_ROW = 3
_TITLE_WIDTH = 0.85  # of the figure


def law_figure(
    scene: Scene,
    series: Sequence[Series],
    notes: Sequence[str] = (),
    is_page: bool = False,
    is_overlaid: bool = False,
    by_output: bool = False,
) -> Figure:
    """`by_output`, it has a panel for each of several y columns, with all views."""
    has_panels = not (is_overlaid or by_output) and (is_page or _would_crowd(scene, series))
    has_sigma = series[0].view.sigma is not None
    has_room = has_panels or len(series) == 1
    bands = ["confidence", "prediction"] if has_room and not has_sigma else ["confidence"]
    bands = [] if is_overlaid and len(series) > MOST_TOGETHER else bands
    n_rows, n_columns = grid_of(len(series))
    n_inputs = len(scene.inputs)
    height = 3.9 + 1.3 * (math.ceil(n_inputs / _INPUTS_A_ROW) - 1) + 0.4 * (n_inputs > 1)
    if has_panels:
        height = 0.4 + n_rows * min(PAGE_WIDTH / n_columns * 0.9, 2.4, 9 / n_rows)
    if by_output:
        n_outputs = len(scene.model.names.outputs)
        n_columns = 2 if n_outputs in (2, 4) else 3
        n_rows = math.ceil(n_outputs / n_columns)
        height = 0.3 + n_rows * (2.9 if n_columns == 2 else 2.4)
    figure, body = titled(scene, height)
    sheet = None
    if by_output:
        _draw_outputs(body, scene, series, bands, (n_rows, n_columns))
    elif has_panels and (is_page or len(series) > _MOST_WITH_RESIDUALS):
        sheet = body.add_subplot(frame_on=False, xticks=[], yticks=[])
        _label_panels(body, scene)
    elif has_panels:
        _draw_panels(body, scene, series, bands, (n_rows, n_columns))
    else:
        _draw_together(body, scene, series, bands)
    said = spelling_notes(scene.model)
    if has_panels and not sheet:
        said.append(f"Below each panel: the {scene.residual_label.lower()}.")
    said += scene.notes_on_curves(bands) if scene.has_one_input else []
    if any(one.view.censored is not None for one in series):
        said.append("Open triangles: limits that a row lies beyond.")
    if scene.mean_sd:
        said.append("Points and bars: the mean ± SD of replicates.")
    elif has_sigma:
        said.append("Bars: ± sigma.")
    if any(one.is_outlier.any() for one in series):
        said.append("Crosses: outliers.")
    add_notes(figure, [*said, *filter(None, notes)], scene.size)
    if sheet:  # last, since settling the layout would draw it once more
        draw_sheet(sheet, scene, series, bands, n_columns)
    return figure


def grid_of(n_panels: int) -> tuple[int, int]:
    """Rows and columns."""
    n_columns = 2 if n_panels in (2, 4) else 3 if n_panels <= 9 else 4 if n_panels <= 20 else 5
    return math.ceil(n_panels / n_columns), min(n_columns, n_panels)


def titled(scene: Scene, height: float) -> tuple[Figure, Any]:
    """A figure with the law at its top, and the part below that, which is usually so high."""
    width = scene.size[0] if scene.size else PAGE_WIDTH
    formula = typeset_law(scene.model, _TITLE_WIDTH * 72 * width)
    top = formula.height / 72 + 0.15
    height = max(scene.size[1] - top, top) if scene.size else height
    figure = Picture(figsize=scene.size or (width, top + height), layout="constrained")
    header, body = map(figure.add_subfigure, figure.add_gridspec(2, height_ratios=[top, height]))  # type: ignore[call-overload]
    formula.draw(header.add_subplot(frame_on=False, xticks=[], yticks=[]))
    return figure, body


def _axis_labels(scene: Scene) -> tuple[str, str]:
    output = scene.output_label
    predicted = plain(scene.x_label or "") or f"Predicted {output}"
    return (scene.label(scene.inputs[0]) if scene.has_one_input else predicted), output


def looks_of(series: Sequence[Series]) -> list[tuple[Any, str]]:
    return list(zip(view_colors(len(series)), cycle(MARKERS)))


def draw_curves(
    axes: Axes,
    scene: Scene,
    series: Sequence[Series],
    bands: Sequence[str] = ("confidence",),
    has_legend: bool = True,
    **legend: Any,
) -> None:
    looks, (across, up) = looks_of(series), _axis_labels(scene)
    scene.draw_fit(axes, series, looks, bands)
    axes.set(xlabel=across, ylabel=up)
    if has_legend and 1 < len(series) <= _MOST_WITH_RESIDUALS:
        add_legend(axes, scene, series, **legend)


def add_legend(holder: Any, scene: Scene, series: Sequence[Series], **legend: Any) -> None:
    holder.legend(
        [
            Line2D([], [], color=color, marker=marker, markersize=3.5)
            for color, marker in looks_of(series)
        ],
        [view_title(one.view.name) for one in series],
        title=plain(scene.model.names.view or "").removesuffix("view"),
        alignment="left",
        **legend,
    )


def _draw_together(body: Any, scene: Scene, series: Sequence[Series], bands: Sequence[str]) -> None:
    looks, inputs = looks_of(series), scene.inputs
    n_rows, n_columns = math.ceil(len(inputs) / _INPUTS_A_ROW), min(len(inputs), _INPUTS_A_ROW)
    grid = body.add_gridspec(1 + n_rows, n_columns, height_ratios=[2.8, *[1] * n_rows])
    fits = body.add_subplot(grid[0, :])
    draw_curves(fits, scene, series, bands, loc="upper left", bbox_to_anchor=(1, 1))
    for column, name in enumerate(inputs):
        row, place = divmod(column, n_columns)
        axes = body.add_subplot(grid[1 + row, place], sharex=fits if scene.has_one_input else None)
        if not scene.has_one_input:
            scale_axis(
                axes,
                "x",
                np.concatenate([one.view.X[:, scene.varying[column]] for one in series]),
                scene.log_x,
            )
        scene.draw_residuals(axes, series, looks, scene.varying[column])
        axes.set(xlabel=scene.label(name), ylabel="" if place else scene.residual_label)
    if scene.has_one_input:
        fits.tick_params(labelbottom=False)
        fits.set_xlabel("")
    body.align_ylabels()


def _draw_panels(
    body: Any, scene: Scene, series: Sequence[Series], bands: Sequence[str], shape: tuple[int, int]
) -> None:
    looks, (n_rows, n_columns) = [(view_colors(1)[0], MARKERS[0])], shape
    grid = body.add_gridspec(2 * n_rows, n_columns, height_ratios=[3, 1] * n_rows)
    for index, one in enumerate(series):
        row, column = divmod(index, n_columns)
        fits = body.add_subplot(grid[2 * row, column])
        fits.tick_params(labelsize=FONT_SIZE - 1.5)
        scene.draw_fit(fits, [one], looks, bands)
        fits.set_title(
            view_title(one.view.name, scene.model.names.view), fontsize=FONT_SIZE - 0.5, pad=3
        )
        residuals = body.add_subplot(grid[2 * row + 1, column], sharex=fits)
        residuals.tick_params(labelsize=FONT_SIZE - 1.5)
        fits.tick_params(labelbottom=False)
        scene.draw_residuals(residuals, [one], [(GREY, MARKERS[0])])
    _label_panels(body, scene)


def _draw_outputs(
    body: Any, scene: Scene, series: Sequence[Series], bands: Sequence[str], shape: tuple[int, int]
) -> None:
    looks, (n_rows, n_columns) = looks_of(series), shape
    grid = body.add_gridspec(2 * n_rows, n_columns, height_ratios=[3, 1] * n_rows)
    for place in range(len(scene.model.names.outputs)):
        own, (row, column) = replace(scene, output=place), divmod(place, n_columns)
        parts = [one.of_output(place) for one in series]
        shown = [part for part in parts if len(part.view)]
        marks = [*compress(looks, (len(part.view) for part in parts))]
        fits = body.add_subplot(grid[2 * row, column])
        residuals = body.add_subplot(grid[2 * row + 1, column], sharex=fits)
        if shown:
            own.draw_fit(fits, shown, marks, bands)
            own.draw_residuals(residuals, shown, marks)
        across, up = _axis_labels(own)
        fits.set_ylabel(up)
        fits.tick_params(labelbottom=False)
        residuals.set(
            xlabel=across, ylabel="" if column else scene.residual_label.split()[-1].capitalize()
        )
    body.align_ylabels()
    if 1 < len(series) <= _MOST_WITH_RESIDUALS:
        add_legend(body, scene, series, loc="outside right upper")


def _label_panels(body: Any, scene: Scene) -> None:
    across, up = _axis_labels(scene)
    body.supxlabel(across, fontsize=FONT_SIZE + 1)
    body.supylabel(up, fontsize=FONT_SIZE + 1)


def _would_crowd(scene: Scene, series: Sequence[Series]) -> bool:
    """If there are many views, or one would be squeezed flat, or the points of many mingle."""
    if len(series) > MOST_TOGETHER or not scene.has_one_input:
        return len(series) > MOST_TOGETHER
    places = [_placed([scene.across(one.view) for one in series], scene.log_x)]
    places.append(_placed([one.view.y for one in series], scene.log_y))
    if any(0 < np.ptp(part) < _FLATTENED for parts in places for part in parts):
        return len(series) > 1
    if len(series) <= _ALWAYS_TOGETHER:
        return False
    # Whether each view has a point in each cell of a grid, and then in one beside it too.
    edges = np.linspace(0, 1, _CELLS + 1)
    taken = np.array(
        [np.histogram2d(x, y, [edges, edges])[0] > 0 for x, y in zip(*places, strict=True)]
    )
    padded = np.pad(taken, [(0, 0), (1, 1), (1, 1)])
    near = sliding_window_view(padded, (3, 3), axis=(1, 2)).any(axis=(3, 4))
    return bool(np.sum(taken & (near.sum(axis=0) > 1)) > _CROWDED * taken.sum())


def _placed(columns: Sequence[Any], is_log: bool) -> list[Any]:
    """From 0 to 1 along an axis."""
    whole = np.concatenate(columns)
    if is_log and whole.any():
        whole = np.arcsinh(whole / np.abs(whole[whole != 0]).min())
    shares = (whole - whole.min()) / (np.ptp(whole) or 1)
    return np.split(shares, np.cumsum([len(one) for one in columns])[:-1])
