"""A population's band with its views, and a visual predictive check."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from manyview.core.sampling import some_views
from manyview.core.views import Floats, View, joined, output_of
from manyview.inference.population import drawn_values, new_rows
from manyview.model.model import Model
from manyview.model.problem import Factors
from manyview.report.plots.formula import spelling_notes, typeset_law
from manyview.report.plots.scene import Scene, scale_axis, set_limits, spaced_along, view_title
from manyview.report.plots.style import GREY, PAGE_WIDTH, Picture, add_notes, view_colors

_MOST_VIEWS, _MOST_CURVES, _MOST_GROUPS = 1000, 60, 6
_POINTS, _NEW_VIEWS, _REPEATS = 120, 2000, 300
_MOST_BINS, _ROWS_A_BIN = 12, 8
_PERCENTILES = (10, 50, 90)


def population_figure(scene: Scene, views: Sequence[View]) -> Figure:
    """A row for each group and y column. With several inputs, only the check along the first."""
    model, random = scene.model, np.random.default_rng(0)
    groups = _groups(model, views)
    outputs = range(len(model.names.all_outputs))
    rows = [
        (label, place, _of_output(model, own, place))
        for place in outputs
        for label, own in groups.items()
    ]
    rows = [one for one in rows if one[2]]
    formula = typeset_law(model, 380)
    top, height = formula.height / 72 + 0.15, 3.0 if len(rows) == 1 else 0.4 + 1.6 * len(rows)
    figure = Picture(figsize=(PAGE_WIDTH, top + height), layout="constrained")
    header, body = map(figure.add_subfigure, figure.add_gridspec(2, height_ratios=[top, height]))  # type: ignore[call-overload]
    formula.draw(header.add_subplot(frame_on=False, xticks=[], yticks=[]))
    grid = body.subplots(
        len(rows),
        1 + scene.has_one_input,
        sharex=True,
        sharey="row" if outputs[1:] else True,
        squeeze=False,
    )
    whole = joined(views)
    scale_axis(grid[0, 0], "x", whole.X[:, scene.varying[0]], scene.log_x)
    colors = dict(zip(groups, view_colors(len(groups)), strict=True))
    measured = [joined(_of_output(model, views, place)).y for place in outputs]
    reach = [[y] for y in measured]
    for row, (label, place, own) in zip(grid, rows, strict=True):
        scale_axis(row[0], "y", measured[place], scene.log_y)
        if scene.has_one_input:
            reach[place].append(_draw_band(row[0], scene, own, colors[label], random))
        reach[place].append(_draw_check(row[-1], scene, own, colors[label], random))
        if label or not place:
            row[0].set_title(label or "The views and their population")
            row[-1].set_title(f"{label}: predictive check" if label else "Predictive check")
        row[0].set_ylabel(scene.label(model.names.all_outputs[place]))
        set_limits(row[0], measured[place], np.concatenate(reach[place]))
    for axes in grid[-1]:
        axes.set_xlabel(scene.label(scene.inputs[0]))
    notes = spelling_notes(model)
    if scene.has_one_input:
        notes.append(
            f"Left: the median curve, the band that holds {100 * scene.level:g}% of the "
            "population's curves, and each view's own, thin."
        )
    notes.append(
        f"Check: the data's 10th, 50th and 90th percentiles as lines, "
        f"and shaded, where {100 * scene.level:g}% of "
        f"{_REPEATS} simulated studies have theirs."
    )
    if whole.censored is not None:
        notes.append("Rows beyond a limit count as the limit, and are open triangles.")
    if len(views) > _MOST_VIEWS:
        notes.append(f"At most {_MOST_VIEWS:,} views are drawn in a panel.")
    add_notes(figure, notes)
    return figure


def _of_output(model: Model, views: Sequence[View], place: int) -> Sequence[View]:
    if not model.names.outputs:
        return views
    return [*filter(len, (view.take(output_of(view.X) == place) for view in views))]


def _groups(model: Model, views: Sequence[View]) -> dict[str, Sequence[View]]:
    assert model.population
    column, groups = model.population.group, dict[str, list[View]]()
    for view in views:
        label = (
            view_title(f"{column} {model.population.levels[column][view.name]}") if column else ""
        )
        groups.setdefault(label, []).append(view)
    groups = groups if len(groups) <= _MOST_GROUPS else {"": [*views]}
    return {label: some_views(groups[label], _MOST_VIEWS) for label in sorted(groups)}


def _design(model: Model, views: Sequence[View]) -> Floats:
    assert model.population
    factors = Factors(model.population.levels, model.names.conditions)
    return factors.design(model.population.terms, views)


@np.errstate(all="ignore")
def _draw_band(
    axes: Axes, scene: Scene, views: Sequence[View], color: Any, random: np.random.Generator
) -> Floats:
    """New views have the conditions and further inputs of the measured ones."""
    model, whole, column = scene.model, joined(views), scene.varying[0]
    views = [period for view in views for period in model.names.periods_of(view)]
    x = spaced_along(axes, whole, column)[:, column]
    x, free = x[np.linspace(0, len(x) - 1, _POINTS).astype(int)], model.without_fixed()
    X = np.repeat(np.array([view.X[:1] for view in views]), _POINTS, axis=1)
    X[:, :, column], picks = x, np.resize(range(len(views)), _NEW_VIEWS)
    curves = free.law.values(X[picks], drawn_values(model, _design(model, views)[picks], random))
    low, middle, high = np.nanquantile(
        curves, [(1 - scene.level) / 2, 0.5, (1 + scene.level) / 2], axis=0
    )
    axes.fill_between(x, low, high, color=color, alpha=0.16, linewidth=0)
    shown = slice(None, None, len(views) // _MOST_CURVES + 1)
    own = free.law.values(X[shown], free.table(views[shown]))
    axes.add_collection(
        LineCollection(
            [np.column_stack([x, one]) for one in own], colors=[color], linewidths=0.35, alpha=0.45
        )
    )
    _draw_rows(axes, whole, column, color, 0.8)
    axes.plot(x, middle, color="black", linewidth=1.3)
    return np.append(low, high)


@np.errstate(all="ignore")
def _draw_check(
    axes: Axes, scene: Scene, views: Sequence[View], color: Any, random: np.random.Generator
) -> Floats:
    model, whole, lengths = scene.model, joined(views), [*map(len, views)]
    x, design, law = whole.X[:, scene.varying[0]], _design(model, views), model.without_fixed().law
    bins = _bins(x)
    sigma = whole.sigma

    def simulated() -> Floats:
        curve = law.values(
            whole.X[:, None], drawn_values(model, design, random).repeat(lengths, axis=0)
        )[:, 0]
        deviation = sigma if whole.trials is None else np.sqrt(curve * (1 - curve) / whole.trials)
        return _within_limits(new_rows(model, whole.X, curve, random, deviation), whole)

    studies = np.array([whole.y, *(simulated() for _ in range(_REPEATS))])
    studies = np.where(np.isnan(studies), whole.y, studies)
    percentiles = np.array([np.percentile(studies[:, rows], _PERCENTILES, axis=1) for rows in bins])
    places = [np.median(x[rows]) for rows in bins]
    low, high = np.quantile(
        percentiles[..., 1:], [(1 - scene.level) / 2, (1 + scene.level) / 2], axis=-1
    )
    _draw_rows(axes, whole, scene.varying[0], GREY, 0.3)
    for at, share in enumerate(_PERCENTILES):
        is_middle = share == 50
        axes.fill_between(
            places,
            low[:, at],
            high[:, at],
            color=color,
            alpha=0.35 if is_middle else 0.14,
            linewidth=0,
        )
        axes.plot(
            places,
            percentiles[:, at, 0],
            "-" if is_middle else "--",
            color="black",
            linewidth=1.1 if is_middle else 0.8,
        )
    return np.append(low, high)


def _bins(x: Floats) -> list[Any]:
    """Of about equal counts. Equal inputs stay together."""
    count = int(np.clip(len(x) // _ROWS_A_BIN, 2, _MOST_BINS))
    distinct, places, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(distinct) > count:
        places = ((2 * np.cumsum(counts) - counts) * count // (2 * len(x)))[places]
    return [np.flatnonzero(places == one) for one in np.unique(places)]


def _within_limits(y: Floats, rows: View) -> Floats:
    if rows.censored is None:
        return y
    below, above = rows.y[rows.censored < 0], rows.y[rows.censored > 0]
    return np.clip(y, below.min() if len(below) else -np.inf, above.max() if len(above) else np.inf)


def _draw_rows(axes: Axes, rows: View, column: int, color: Any, alpha: float) -> None:
    rows = replace(rows, censored=np.zeros(len(rows))) if rows.censored is None else rows
    size = 2.6 if len(rows) < 400 else 1.5
    for side, marker in ((0, "o"), (-1, "v"), (1, "^")):
        mine = rows.censored == side
        look = (
            {"markerfacecolor": "none", "markeredgewidth": 0.6} if side else {"markeredgewidth": 0}
        )
        axes.plot(
            rows.X[mine, column],
            rows.y[mine],
            marker,
            color=color,
            markersize=size + abs(side),
            alpha=alpha,
            rasterized=len(rows) > 5000,
            **look,
        )
