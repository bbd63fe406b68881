"""Dozens of views on one page. All share one Axes, since Matplotlib takes 0.1 s for each."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.scale import SymmetricalLogTransform
from matplotlib.transforms import IdentityTransform

from manyview.core.views import Floats, View
from manyview.inference.bands import band
from manyview.inference.forecast import forecast
from manyview.report.plots.fit_panel import curve_at, refined, rows_along
from manyview.report.plots.scene import FEW_POINTS, Scene, Series, replicates, view_title
from manyview.report.plots.style import FONT_SIZE, GREY, view_colors

_CORNER, _EXTENT = np.array([0.27, 0.17]), np.array([0.68, 0.64])  # of a panel, in its cell
_MARGIN = 0.1  # of the data's span
_LETTERS_ACROSS = 90  # of the titles in one row
_CURVE_POINTS, _MOST_POINTS = 100, 2000


class _Ruler:
    """Places values along one side of a panel."""

    def __init__(self, data: Floats, is_log: bool, start: float, length: float) -> None:
        sizes = np.abs(data[data != 0])
        self.scale: Any = IdentityTransform()
        if is_log and len(sizes):
            self.scale = SymmetricalLogTransform(10, sizes.min(), 0.5)
        self.ends, self.start, self.length = np.array([data.min(), data.max()]), start, length
        self.low, self.high = self._scaled(self.ends)
        self.span = (self.high - self.low) or abs(self.high) or 1

    def __call__(self, values: Floats) -> Floats:
        """What lies outside is put on the edge."""
        share = ((self._scaled(values) - self.low) / self.span + _MARGIN) / (1 + 2 * _MARGIN)
        return np.asarray(self.start + self.length * np.clip(share, 0, 1))

    def within(self, values: Floats) -> Floats:
        """A line ends where it leaves the panel."""
        placed = self(values)
        is_out = (placed <= self.start) | (placed >= self.start + self.length)
        beside = np.pad(is_out, 1, constant_values=True)
        return np.where(is_out & beside[:-2] & beside[2:], np.nan, placed)

    def evenly(self, count: int) -> Floats:
        spaced = self.scale.inverted().transform(np.linspace(self.low, self.high, count))
        return np.asarray(np.clip(spaced, *self.ends))

    def labels(self) -> list[str]:
        """Of its ends, with the digits that tell them apart."""
        digits = next(
            (n for n in range(3, 12) if len({f"{end:.{n}g}" for end in self.ends}) > 1), 3
        )
        return [f"{float(f'{end:.{digits}g}'):.{max(digits, 5)}g}" for end in self.ends]

    def _scaled(self, values: Floats) -> Floats:
        return np.asarray(self.scale.transform(values))


def _heights(scene: Scene, view: View, across: _Ruler) -> Floats:
    """The rows', and where they are few also the curve's, unless that runs away."""
    if len(view) > FEW_POINTS or not scene.has_one_input:
        return view.y
    X = rows_along(view, across.evenly(_CURVE_POINTS), scene.varying[0])
    curve = scene.model.curve(X, view.name)
    return np.append(view.y, curve[np.abs(curve) <= 3 * np.abs(view.y).max()])


def draw_sheet(
    axes: Axes, scene: Scene, series: Sequence[Series], bands: Sequence[str], n_columns: int
) -> None:
    """Each panel is labelled with the ends of what it shows."""
    axes.set(xlim=(0, n_columns), ylim=(1 - math.ceil(len(series) / n_columns), 1))
    color, write = view_colors(1)[0], partial(axes.text, fontsize=FONT_SIZE - 2)
    frames, curves, dashed, dotted, bars, points, outliers = [], [], [], [], [], [], []
    shades: dict[str, list[Floats]] = {kind: [] for kind in bands}
    for index, one in enumerate(series):
        view, (row, column) = one.view, divmod(index, n_columns)
        (left, bottom), x = _CORNER + np.array([column, -row]), scene.across(view)
        right, top = left + _EXTENT[0], bottom + _EXTENT[1]
        further = scene.beyond(view, _CURVE_POINTS // 4 * scene.has_one_input)
        span = np.append(x, further[:, scene.varying[0]])
        across = _Ruler(span, scene.log_x if scene.has_one_input else scene.log_y, left, _EXTENT[0])
        up = _Ruler(
            np.append(_heights(scene, view, across), scene.forecast_at_the_end(view)),
            scene.log_y,
            bottom,
            _EXTENT[1],
        )
        frames.append([(left, top), (left, bottom), (right, bottom)])
        title = view_title(view.name, scene.model.names.view, _LETTERS_ACROSS // n_columns)
        write(left, top + 0.02, title, weight="bold", va="bottom")
        for place, label in zip(across(across.ends), across.labels(), strict=True):
            frames.append([(place, bottom), (place, bottom - 0.02)])
            write(place, bottom - 0.035, label, ha="center", va="top")
        for place, label in zip(up(up.ends), up.labels(), strict=True):
            frames.append([(left, place), (left - 0.015, place)])
            write(left - 0.025, place, label, ha="right", va="center")
        placed = np.column_stack([across(x), up(view.y)])
        points.append(placed[~one.is_outlier][:: len(view) // _MOST_POINTS + 1])
        y, errors = view.y, view.sigma
        if scene.mean_sd:
            first, y, errors = replicates(view)
            x = x[first]
            points[-1] = np.column_stack([across(x), up(y)])
        outliers.append(placed[one.is_outlier])
        if errors is not None:
            bars += [
                *np.stack(
                    [np.column_stack([across(x), up(y + sign * errors)]) for sign in (-1, 1)],
                    axis=1,
                )
            ]
        if not scene.has_one_input:
            curves.append(np.column_stack([across(across.ends), up(across.ends)]))
            continue
        axis = scene.varying[0]
        within = np.minimum(across.evenly(_CURVE_POINTS), x.max())
        X = refined(scene.model, view, rows_along(view, within, axis), axis)
        broken, heights = curve_at(scene.model, view.name, X, axis)
        curves.append(np.column_stack([across(broken), up.within(heights)]))
        if len(further):
            ahead = forecast(scene.model, further, view.name)
            dashed.append(np.column_stack([across(further[:, axis]), up.within(ahead)]))
            X = np.vstack([X, further])
        for broken, heights in (curve_at(rival, view.name, X, axis) for rival in scene.rivals):
            dotted.append(np.column_stack([across(broken), up.within(heights)]))
        along = X[:, axis]
        for kind, outlines in shades.items():
            low, high = band(scene.model, X, view.name, kind, scene.level)
            outlines.append(
                np.column_stack(
                    [across(np.append(along, along[::-1])), up(np.append(low, high[::-1]))]
                )
            )
    for kind, outlines in shades.items():
        axes.add_collection(
            PolyCollection(
                outlines,
                facecolors=color,
                linewidths=0,
                alpha=0.2 if kind == "confidence" else 0.09,
            )
        )
    for lines, shade, width in ((frames, GREY, 0.6), (bars, color, 0.5), (curves, color, 1.0)):
        axes.add_collection(LineCollection(lines, colors=shade, linewidths=width))
    for lines, style in ((dashed, "--"), (dotted, ":")):
        if lines:
            axes.add_collection(
                LineCollection(lines, colors=color, linewidths=0.9, linestyles=style)
            )
    for rows, marker, size in ((points, "o", 1.8), (outliers, "x", 3.5)):
        xy = np.concatenate(rows)
        axes.plot(
            *xy.T,
            marker,
            color=color,
            markersize=size,
            markeredgewidth=0.6,
            alpha=0.75,
            rasterized=len(xy) > 10_000,
        )
