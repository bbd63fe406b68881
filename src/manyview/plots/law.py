"""One law with its data and residuals: all views together, or a panel for each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.lib.stride_tricks import sliding_window_view

from manyview.plots.formula import spelling_of, typeset
from manyview.plots.scene import Scene, Series, scale_axis, view_title
from manyview.plots.style import (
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

_MOST_TOGETHER, _ALWAYS_TOGETHER = 8, 3
_CROWDED, _CELLS = 0.6, 30  # the share of points that have another view's beside them, on this grid
_FLATTENED = 0.1  # a view's height or width, as a share of the plot's
_MOST_WITH_RESIDUALS = 16  # panels
_INPUTS_A_ROW = 3


def law_figure(
    scene: Scene, series: Sequence[Series], notes: Sequence[str] = (), is_page: bool = False
) -> Figure:
    spelling, labels = spelling_of(scene.model), scene.model.labels()
    formula = typeset(scene.model.tree, 380, spelling)
    has_panels = is_page or _would_crowd(scene, series)
    has_sigma = series[0].view.sigma is not None
    bands = ["confidence", *["prediction"] * ((has_panels or len(series) == 1) and not has_sigma)]
    n_columns = (
        2 if len(series) in (2, 4) else 3 if len(series) <= 9 else 4 if len(series) <= 20 else 5
    )
    n_rows = math.ceil(len(series) / n_columns)
    n_inputs = len(scene.inputs)
    height = 3.9 + 1.3 * (math.ceil(n_inputs / _INPUTS_A_ROW) - 1) + 0.4 * (n_inputs > 1)
    if has_panels:
        height = 0.4 + n_rows * min(PAGE_WIDTH / n_columns * 0.9, 2.4, 9 / n_rows)
    top = formula.height / 72 + 0.15
    figure = Picture(figsize=(PAGE_WIDTH, top + height), layout="constrained")
    header, body = map(figure.add_subfigure, figure.add_gridspec(2, height_ratios=[top, height]))  # type: ignore[call-overload]
    formula.draw(header.add_subplot(frame_on=False, xticks=[], yticks=[]))
    if has_panels:
        _draw_panels(body, scene, series, bands, (n_rows, n_columns))
    else:
        _draw_together(body, scene, series, bands)
    said = [f"{symbol} is {labels[symbol]}." for symbol in labels if symbol not in spelling]
    if scene.has_one_input:
        wider = ", and lighter, that of a new measurement" * (len(bands) > 1)
        said.append(f"Shaded: the {100 * scene.level:g}% confidence band of the curve{wider}.")
    said += ["Bars: ± sigma."] * has_sigma
    said += ["Crosses: outliers."] * any(one.is_outlier.any() for one in series)
    add_notes(figure, [*said, *filter(None, notes)])
    return figure


def _axis_labels(scene: Scene) -> tuple[str, str]:
    names = scene.model.names
    output = scene.label(names.output)
    return (scene.label(names.inputs[0]) if scene.has_one_input else f"Predicted {output}"), output


def _draw_together(body: Any, scene: Scene, series: Sequence[Series], bands: Sequence[str]) -> None:
    looks = list(zip(view_colors(len(series)), MARKERS, strict=False))
    inputs, (across, up) = scene.inputs, _axis_labels(scene)
    n_rows, n_columns = math.ceil(len(inputs) / _INPUTS_A_ROW), min(len(inputs), _INPUTS_A_ROW)
    grid = body.add_gridspec(1 + n_rows, n_columns, height_ratios=[2.8, *[1] * n_rows])
    fits = body.add_subplot(grid[0, :])
    scene.draw_fit(fits, series, looks, bands)
    fits.set_ylabel(up)
    for column, name in enumerate(inputs):
        row, place = divmod(column, n_columns)
        axes = body.add_subplot(grid[1 + row, place], sharex=fits if scene.has_one_input else None)
        if not scene.has_one_input:
            scale_axis(
                axes, "x", np.concatenate([one.view.X[:, column] for one in series]), scene.log_x
            )
        scene.draw_residuals(axes, series, looks, column)
        axes.set(xlabel=scene.label(name), ylabel=scene.residual_label * (not place))
    if scene.has_one_input:
        fits.tick_params(labelbottom=False)
    else:
        fits.set_xlabel(across)
    body.align_ylabels()
    if len(series) > 1:
        fits.legend(
            [Line2D([], [], color=color, marker=marker, markersize=3.5) for color, marker in looks],
            [view_title(one.view.name) for one in series],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            title=plain(scene.model.names.view or "").removesuffix("view"),
            alignment="left",
        )


def _draw_panels(
    body: Any, scene: Scene, series: Sequence[Series], bands: Sequence[str], shape: tuple[int, int]
) -> None:
    looks, (n_rows, n_columns) = [(view_colors(1)[0], MARKERS[0])], shape
    heights = [3, 1] if len(series) <= _MOST_WITH_RESIDUALS else [1]
    grid = body.add_gridspec(n_rows * len(heights), n_columns, height_ratios=heights * n_rows)
    for index, one in enumerate(series):
        row, column = divmod(index, n_columns)
        fits = body.add_subplot(grid[row * len(heights), column])
        fits.tick_params(labelsize=FONT_SIZE - 1.5)
        scene.draw_fit(fits, [one], looks, bands)
        fits.set_title(
            view_title(one.view.name, scene.model.names.view), fontsize=FONT_SIZE - 0.5, pad=3
        )
        if len(heights) > 1:
            residuals = body.add_subplot(grid[2 * row + 1, column], sharex=fits)
            residuals.tick_params(labelsize=FONT_SIZE - 1.5)
            fits.tick_params(labelbottom=False)
            scene.draw_residuals(residuals, [one], [(GREY, MARKERS[0])])
    across, up = _axis_labels(scene)
    body.supxlabel(across, fontsize=FONT_SIZE + 1)
    below = f", and below it the {scene.residual_label.lower()}" * (len(heights) > 1)
    body.supylabel(up + below, fontsize=FONT_SIZE + 1)


def _would_crowd(scene: Scene, series: Sequence[Series]) -> bool:
    """If there are many views, or one would be squeezed flat, or the points of many mingle."""
    if len(series) > _MOST_TOGETHER or not scene.has_one_input:
        return len(series) > _MOST_TOGETHER
    places = [_placed([one.view.X[:, 0] for one in series], scene.log_x)]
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
