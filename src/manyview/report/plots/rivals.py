"""Several laws through the same data."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.core.views import Floats, View, evenly, output_of
from manyview.expression.system import has_rates
from manyview.model.model import Model
from manyview.report.plots.fit_panel import TRAIN_POINTS, curve_at, draw_points, refined
from manyview.report.plots.scene import axis_label, scale_axis, set_limits, spaced_along, view_title
from manyview.report.plots.style import (
    GREY,
    MARKERS,
    PAGE_WIDTH,
    Picture,
    add_notes,
    plain,
    view_colors,
)

_MOST_VIEWS = 12
_DASHES = ("-", "--", "-.", ":")


def rivals_figure(
    models: Mapping[str, Model],
    views: Sequence[View],
    residuals: Sequence[Sequence[Floats]],
    log_x: bool,
    log_y: bool,
) -> Figure:
    """A panel for each view. With several inputs, it has the data against each law's values."""
    names, picks = next(iter(models.values())).names, evenly(len(views), _MOST_VIEWS)
    if names.outputs:  # a panel for each view and y column
        picks = evenly(len(views), max(_MOST_VIEWS // len(names.outputs), 1))
    every = [
        (
            index,
            name,
            output_of(views[index].X) == place
            if names.outputs
            else np.ones(len(views[index]), bool),
        )
        for index in picks
        for place, name in enumerate(names.all_outputs)
    ]
    shown = [one for one in every if one[2].any()]
    are_rate_laws = all(has_rates(model.tree) for model in models.values())
    n_columns = min(len(shown), 2 if len(shown) == 4 else 3)
    n_rows, has_one_input = (
        math.ceil(len(shown) / n_columns),
        len(names.given_inputs) - len(names.conditions) - len(names.held) * are_rate_laws == 1,
    )
    looks: list[dict[str, Any]] = [
        {"color": color, "linestyle": _DASHES[place % len(_DASHES)], "marker": MARKERS[place]}
        for place, color in enumerate(view_colors(len(models)))
    ]
    height = 0.5 + 0.18 * len(models) + n_rows * (3.2 if n_rows == 1 else 2.2)
    figure = Picture(figsize=(PAGE_WIDTH, height), layout="constrained")
    grid = figure.add_gridspec(2 * n_rows, n_columns, height_ratios=[3, 1] * n_rows)
    for place, (index, name, rows) in enumerate(shown):
        (row, column), view = divmod(place, n_columns), views[index].take(rows)
        output = axis_label(names, name)
        fits = figure.add_subplot(grid[2 * row, column])
        below = figure.add_subplot(grid[2 * row + 1, column], sharex=fits)
        x = view.X[:, 0] if has_one_input else view.y
        scale_axis(fits, "x", x, log_x if has_one_input else log_y)
        scale_axis(fits, "y", view.y, log_y)
        below.axhline(0, color=GREY, linewidth=0.6)
        if has_one_input:
            draw_points(fits, x, view.y, "black", TRAIN_POINTS, yerr=view.sigma)
        for model, misses, look in zip(models.values(), residuals, looks, strict=True):
            points = TRAIN_POINTS | {"marker": look["marker"]}
            if has_one_input:
                for period in names.periods_of(view):
                    X = refined(model, period, spaced_along(fits, period), 0)
                    line = curve_at(model, view.name, X)
                    fits.plot(*line, color=look["color"], linestyle=look["linestyle"])
            else:
                draw_points(fits, x, model.curve(view.X, view.name), look["color"], points)
            draw_points(below, x, misses[index][rows], look["color"], points)
        set_limits(fits, view.y, view.y)
        fits.tick_params(labelbottom=False)
        fits.set_title(view_title(view.name, names.view) if len(views) > 1 else "")
        if not column or names.outputs:
            fits.set_ylabel(output if has_one_input else f"Predicted {output}")
        is_lowest = place + n_columns >= len(shown)
        across = axis_label(names, names.inputs[0]) if has_one_input else output
        below.set(xlabel=across if is_lowest else "", ylabel="" if column else "Residual")
    handles = [Line2D([], [], markersize=3, **look) for look in looks]
    labels = [plain(textwrap.fill(label, 100)) for label in models]
    figure.legend(handles, labels, loc="outside upper center", handlelength=3.5)
    add_notes(
        figure,
        [f"{len(picks)} of the {len(views)} views are shown."] if len(picks) < len(views) else [],
    )
    return figure
