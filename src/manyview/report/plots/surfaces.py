"""A law of two inputs: y against one of them, with a curve for each level of the other.

Where the other has too many values for that, there are a few slices, and a contour map.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.spatial import Delaunay, QhullError
from scipy.stats import rankdata

from manyview.core.views import Floats, View, joined
from manyview.report.plots.formula import spelling_notes
from manyview.report.plots.law import grid_of, titled
from manyview.report.plots.scene import (
    Scene,
    Series,
    is_spread_in_logs,
    scale_axis,
    set_limits,
    view_title,
)
from manyview.report.plots.style import FONT_SIZE, GREY, add_notes, label_log_axis

_MOST_LEVELS, _SLICES = 10, 4
_MOST_WITH_CONTOURS, _MOST_WITH_BANDS = 2, 6  # views
_IN_STEP = 0.98  # a rank correlation
_MESH, _MOST_POINTS = 80, 5000
_COLOURS = ListedColormap(mpl.colormaps["viridis"](np.linspace(0, 0.9, 256)))


@dataclass(frozen=True)
class _Surfaces:
    scene: Scene
    series: Sequence[Series]

    @cached_property
    def whole(self) -> View:
        return joined([own.view for own in self.series])

    @cached_property
    def columns(self) -> list[int]:
        """The input with more distinct values in a view goes across, and the other has colours."""

        def count(column: int) -> float:
            return float(np.median([len(np.unique(own.view.X[:, column])) for own in self.series]))

        return sorted(self.scene.varying, key=lambda column: -min(count(column), 2 * _MOST_LEVELS))

    @cached_property
    def along(self) -> Scene:
        """As a scene of the first of those alone."""
        scene, column = self.scene, self.columns[0]
        is_log = is_spread_in_logs(self.whole.X[:, column]) if scene.is_log_x_open else scene.log_x
        return replace(scene, varying=[column], log_x=is_log)

    @cached_property
    def has_levels(self) -> bool:
        counts = [len(np.unique(own.view.X[:, self.columns[1]])) for own in self.series]
        return max(counts) <= _MOST_LEVELS

    @cached_property
    def levels(self) -> Floats:
        return np.unique(self.whole.X[:, self.columns[1]])

    @cached_property
    def norm(self) -> Normalize:
        is_log = self.levels[0] > 0 and is_spread_in_logs(self.levels, least=10)
        return (LogNorm if is_log else Normalize)(self.levels[0], self.levels[-1])

    def colour(self, levels: Any) -> Any:
        """Few levels are spread evenly over the colours, so that neighbours can be told apart."""
        if len(self.levels) <= _MOST_LEVELS:
            return _COLOURS(np.searchsorted(self.levels, levels) / (len(self.levels) - 1 + 1e-9))
        return _COLOURS(self.norm(levels))

    @cached_property
    def bands(self) -> list[str]:
        """Only for so few curves that they can be told apart."""
        views = [own.view for own in self.series]
        is_crowded = len(views) > _MOST_WITH_BANDS or any(
            self.is_a_path(view) or len(self.slices(view)) > _SLICES for view in views
        )
        return [] if is_crowded else ["confidence"]

    def is_a_path(self, view: View) -> bool:
        """Whether one input follows the other so closely that a slice would leave the data."""
        ranks = rankdata(view.X[:, self.columns], axis=0)
        return bool(np.ptp(ranks, axis=0).all() and abs(np.corrcoef(ranks.T)[0, 1]) > _IN_STEP)

    def slices(self, view: View) -> list[View]:
        """The rows near each level, moved onto it. Its curve is drawn only over their range."""
        values = view.X[:, self.columns[1]]
        levels = np.unique(values)
        if not self.has_levels:
            shares = (np.arange(_SLICES) + 0.5) / _SLICES
            levels = np.unique(np.quantile(values, shares, method="nearest"))
        nearest = np.abs(self.norm(values)[:, None] - self.norm(levels)).argmin(axis=1)
        parts = [view.take(nearest == place) for place in range(len(levels))]
        is_other = np.arange(view.X.shape[1]) == self.columns[1]
        return [
            replace(own, X=np.where(is_other, level, own.X))
            for own, level in zip(parts, levels, strict=True)
        ]

    def draw_points(self, axes: Axes, view: View, x: Floats, y: Floats) -> None:
        rows = slice(None, None, len(x) // _MOST_POINTS + 1)
        colours, size = (
            self.colour(view.X[rows, self.columns[1]]),
            9 if len(self.whole) < 600 else 3,
        )
        axes.scatter(
            x[rows], y[rows], size, colours, linewidths=0, alpha=0.85, rasterized=len(x) > 2000
        )

    def draw_slices(self, axes: Axes, view: View) -> None:
        along, x = self.along, view.X[:, self.columns[0]]
        scale_axis(axes, "x", along.with_extension(view, x), along.log_x)
        scale_axis(axes, "y", view.y, along.log_y)
        if view.sigma is not None:
            axes.errorbar(x, view.y, view.sigma, linestyle="", color=GREY, elinewidth=0.4, zorder=0)
        self.draw_points(axes, view, x, view.y)
        reach, shown, bands = [view.y], [view.y], self.bands
        if self.is_a_path(view):
            order = np.argsort(x)
            curve = along.model.curve(view.X[order], view.name)
            axes.plot(x[order], curve, color=GREY, linewidth=0.9, zorder=0)
        for part in [] if self.is_a_path(view) else self.slices(view):
            colour = self.colour(part.X[0, self.columns[1]])
            reach.append(along.draw_curve(axes, part, colour, bands))
            shown.append(along.forecast_at_the_end(part))
        set_limits(axes, np.concatenate(shown), np.concatenate(reach))

    def draw_contours(self, axes: Axes, view: View) -> None:
        """Only within the hull of the rows."""
        logs = (
            self.along.log_x and view.X[:, self.columns[0]].min() > 0,
            isinstance(self.norm, LogNorm),
        )
        scaled = np.column_stack(
            [
                np.log(own) if is_log else own
                for own, is_log in zip(view.X[:, self.columns].T, logs, strict=True)
            ]
        )
        low, span = scaled.min(axis=0), np.ptp(scaled, axis=0)
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, _MESH)] * 2), axis=-1).reshape(-1, 2)
        X = np.tile(view.X[0], (len(shares), 1))
        for place, (column, is_log) in enumerate(zip(self.columns, logs, strict=True)):
            X[:, column] = (np.exp if is_log else np.asarray)(
                low[place] + shares[:, place] * span[place]
            )
            scale_axis(axes, "xy"[place], view.X[:, column], is_log)
        heights = self.scene.model.curve(X, view.name)
        with suppress(QhullError, ValueError):  # the rows may lie on one line
            heights[Delaunay((scaled - low) / span).find_simplex(shares) < 0] = np.nan
        levels = np.unique(
            [float(f"{own:.2g}") for own in np.quantile(view.y, np.linspace(0.1, 0.9, 6))]
        )
        mesh = [own.reshape(_MESH, _MESH) for own in (*X[:, self.columns].T, heights)]
        self.draw_points(axes, view, *view.X[:, self.columns].T)
        lines = axes.contour(*mesh, levels=levels, colors="black", linewidths=0.6)
        axes.clabel(lines, fmt="%g", fontsize=FONT_SIZE - 2)
        names = [self.scene.model.names.inputs[column] for column in self.columns]
        axes.set(xlabel=self.along.label(names[0]), ylabel=self.along.label(names[1]))
        axes.set_title(
            f"Contours of {self.scene.output_label}", fontsize=FONT_SIZE - 0.5, weight="normal"
        )

    def draw_residuals(self, row: Sequence[Axes]) -> None:
        residuals = np.concatenate([own.residuals for own in self.series])
        logs = self.along.log_x, isinstance(self.norm, LogNorm)
        for axes, column, is_log in zip(row, self.columns, logs, strict=True):
            scale_axis(axes, "x", self.whole.X[:, column], is_log)
            axes.axhline(0, color=GREY, linewidth=0.6)
            self.draw_points(axes, self.whole, self.whole.X[:, column], residuals)
            axes.set_xlabel(self.along.label(self.scene.model.names.inputs[column]))
        row[0].set_ylabel(self.scene.residual_label.replace(" ", "\n", 1))

    def add_key(self, holder: Any, panels: Sequence[Axes]) -> None:
        label = self.along.label(self.scene.model.names.inputs[self.columns[1]])
        if len(self.levels) > _MOST_LEVELS:
            colours = ScalarMappable(self.norm, _COLOURS)
            bar = holder.colorbar(colours, ax=panels, label=label, aspect=30)
            if isinstance(self.norm, LogNorm):
                label_log_axis(bar.ax.yaxis)
            return
        marks = [
            Line2D([], [], color=self.colour(level), marker="o", markersize=3)
            for level in self.levels
        ]
        holder.legend(
            marks, [f"{level:.4g}" for level in self.levels], title=label, loc="outside right upper"
        )


def surfaces_figure(scene: Scene, series: Sequence[Series], notes: Sequence[str]) -> Figure:
    """A panel for each view, and below them all residuals against each input."""
    surfaces = _Surfaces(scene, series)
    paths = [surfaces.is_a_path(own.view) for own in series]
    has_contours = not (surfaces.has_levels or any(paths)) and len(series) <= _MOST_WITH_CONTOURS
    n_rows, n_columns = (len(series), 2) if has_contours else grid_of(len(series))
    height = n_rows * min(
        2.8 if n_columns == 1 else 6.0 / n_columns, 2.4 if n_rows > 1 else 3, 8 / n_rows
    )
    figure, body = titled(scene, height + 1.3)
    top, bottom = body.subfigures(2, height_ratios=[height, 1.3])
    grid, panels = top.add_gridspec(n_rows, n_columns), []
    for place, own in enumerate(series):
        panels.append(top.add_subplot(grid[place, 0] if has_contours else grid[place]))
        panels[-1].tick_params(labelsize=FONT_SIZE - 1.5 * (len(series) > 2))
        surfaces.draw_slices(panels[-1], own.view)
        if len(series) > 1:
            title = view_title(own.view.name, scene.model.names.view)
            panels[-1].set_title(title, fontsize=FONT_SIZE - 0.5, pad=3)
        if has_contours or len(series) == 1:
            panels[-1].set(
                xlabel=surfaces.along.label(surfaces.along.inputs[0]), ylabel=scene.output_label
            )
        if has_contours:
            panels.append(top.add_subplot(grid[place, 1]))
            surfaces.draw_contours(panels[-1], own.view)
    if not has_contours and len(series) > 1:
        top.supxlabel(surfaces.along.label(surfaces.along.inputs[0]), fontsize=FONT_SIZE + 1)
        top.supylabel(scene.output_label, fontsize=FONT_SIZE + 1)
    surfaces.add_key(top, panels)
    surfaces.draw_residuals(bottom.subplots(1, 2, sharey=True))

    said = spelling_notes(scene.model)
    if any(paths):
        said.append("Grey line: the law at the rows' own inputs.")
    sliced = [own.view for own, is_path in zip(series, paths, strict=True) if not is_path]
    if not surfaces.has_levels and any(len(surfaces.slices(view)) > 1 for view in sliced):
        said.append(f"Curves: the law at {_SLICES} values of the input that has colours.")
    said += surfaces.along.notes_on_curves(surfaces.bands)
    add_notes(figure, [*said, *filter(None, notes)], scene.size)
    return figure
