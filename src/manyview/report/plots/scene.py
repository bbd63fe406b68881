"""Draws a fitted law's views: points, curves with their bands, and residuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, LogFormatterSciNotation, NullLocator

from manyview.core.headers import header_unit, without_unit
from manyview.core.views import Floats, View, output_of
from manyview.errors import counted, listed
from manyview.inference.bands import band
from manyview.inference.forecast import forecast
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scales import Scales
from manyview.report.plots.fit_panel import TRAIN_POINTS, curve_at, draw_points, refined, rows_along
from manyview.report.plots.style import GREY, plain

_CURVE_POINTS, _MOST_CURVE_POINTS, _POINTS_A_ROW = 300, 4000, 6
_MOST_POINTS = 20_000  # of a view, beyond which they only cover each other
_MARGIN = 0.06
_DECADES_APART = 100.0  # the ratio of its ends from which an axis may be logarithmic unasked
FEW_POINTS = 5  # which say little of where the curve goes between them
_ZERO_GAP = 0.5  # decades between 0 and the lowest other value on a logarithmic axis
_MOST_TICKS, _LONGEST_LABEL = 7, 24
_BEYOND = {"markersize": 3.6, "markerfacecolor": "none", "markeredgewidth": 0.7}
_OUTLIERS = {"marker": "x", "markersize": 4, "markeredgewidth": 0.8}


@dataclass(frozen=True)
class Series:
    view: View
    residuals: Floats
    is_outlier: Any

    def of_output(self, place: int) -> "Series":
        rows = output_of(self.view.X) == place
        return Series(self.view.take(rows), self.residuals[rows], self.is_outlier[rows])


@dataclass(frozen=True)
class Scene:
    model: Model
    level: float
    residual_label: str
    log_x: bool = False
    log_y: bool = False
    mean_sd: bool = False
    varying: Sequence[int] = (0,)  # the inputs that aren't constant within each view
    output: int = 0  # of several y columns
    is_log_x_open: bool = False  # whether the user has left that to the data
    is_log_y_open: bool = False
    x_label: str | None = None
    y_label: str | None = None
    size: tuple[float, float] | None = None  # in inches
    extend: float = 0.0  # beyond each view, as a share of its range
    rivals: Sequence[Model] = ()

    @property
    def output_label(self) -> str:
        return plain(self.y_label or "") or self.label(self.model.names.all_outputs[self.output])

    @property
    def has_one_input(self) -> bool:
        return len(self.inputs) == 1

    @property
    def inputs(self) -> Sequence[str]:
        """Those that vary within a view."""
        return [self.model.names.inputs[column] for column in self.varying]

    def label(self, column: str) -> str:
        is_across = self.has_one_input and column == self.inputs[0]
        return (
            plain(self.x_label)
            if self.x_label and is_across
            else axis_label(self.model.names, column)
        )

    def beyond(self, view: View, count: int = _CURVE_POINTS) -> Floats:
        """Rows from the view's last one on, as far as the figure extends, evenly on its axis."""
        low, high = view.box[:, self.varying[0]]
        shares = np.linspace(0, self.extend, count if self.extend and high > low else 0)
        is_log = self.log_x and low > 0
        x = high * (high / low) ** shares if is_log else high + (high - low) * shares
        return rows_along(view, x, self.varying[0])

    def with_extension(self, view: View, x: Floats) -> Floats:
        return np.append(x, self.beyond(view)[-1:, self.varying[0]])

    def forecast_at_the_end(self, view: View) -> Floats:
        """Heights that must be in sight, as the rows are."""
        if not self.has_one_input or not len(X := self.beyond(view, 8)):
            return np.zeros(0)
        heights = forecast(self.model, X, view.name)
        return heights[np.isfinite(heights) & (heights > 0 if self.log_y else True)]

    def notes_on_curves(self, bands: Sequence[str]) -> list[str]:
        notes, model = [], self.model
        if bands:
            wider = ", and lighter, that of a new measurement" if len(bands) > 1 else ""
            notes.append(f"Shaded: the {100 * self.level:g}% confidence band of the curve{wider}.")
            if count := len(model.alternatives) - model.has_forecast:
                notes.append(f"Bands also cover {counted(count, 'other law')} that the data allow.")
        if self.extend:
            notes.append(
                f"Dashed: the {'forecast' if model.has_forecast else 'law'} beyond the data."
            )
        if self.rivals:
            notes.append(f"Dotted: {listed([rival.formula for rival in self.rivals])}.")
        return notes

    def draw_fit(
        self, axes: Axes, series: Sequence[Series], looks: Sequence[Any], bands: Sequence[str]
    ) -> None:
        """With several inputs, data against the law's values. A look is a colour and a marker."""
        across = [self.across(one.view) for one in series]
        is_log_across = self.log_x if self.has_one_input else self.log_y
        y = np.concatenate([one.view.y for one in series])
        shown = np.concatenate([y, *(self.forecast_at_the_end(one.view) for one in series)])
        ends = [self.beyond(one.view)[-1:, self.varying[0]] for one in series if self.has_one_input]
        scale_axis(axes, "x", np.concatenate([*across, *ends]), is_log_across)
        scale_axis(axes, "y", shown, self.log_y)
        reach = [shown]
        for one, x, (color, marker) in zip(series, across, looks, strict=True):
            if self.mean_sd:
                is_cut = (
                    np.zeros(len(x), bool) if one.view.censored is None else one.view.censored != 0
                )
                reach.append(
                    self._draw_means(axes, x[~is_cut], one.view.take(~is_cut), color, marker)
                )
                cut = Series(one.view.take(is_cut), one.residuals[is_cut], one.is_outlier[is_cut])
                self.draw_rows(axes, x[is_cut], cut.view.y, cut, (color, marker))
            else:
                self.draw_rows(axes, x, one.view.y, one, (color, marker), one.view.sigma)
            if one.view.sigma is not None and not self.log_y:
                reach += [one.view.y - one.view.sigma, one.view.y + one.view.sigma]
            if self.has_one_input:
                periods = self.model.names.periods_of(one.view)
                reach += [self.draw_curve(axes, period, color, bands) for period in periods]
        if not self.has_one_input:
            ends = [y.min(), y.max()]
            axes.plot(ends, ends, color=GREY, linewidth=0.6, zorder=0)
        set_limits(axes, shown, np.concatenate(reach))

    def draw_residuals(
        self, axes: Axes, series: Sequence[Series], looks: Sequence[Any], column: int | None = None
    ) -> None:
        """Against one input, or against what `draw_fit` has across."""
        axes.axhline(0, color=GREY, linewidth=0.6)
        for one, look in zip(series, looks, strict=True):
            x = self.across(one.view) if column is None else one.view.X[:, column]
            self.draw_rows(axes, x, one.residuals, one, look)
        reach = np.abs(axes.get_ylim()).max()
        axes.set_ylim(-1.1 * reach, 1.1 * reach)

    def across(self, view: View) -> Floats:
        return (
            view.X[:, self.varying[0]]
            if self.has_one_input
            else self.model.curve(view.X, view.name)
        )

    def _draw_means(self, axes: Axes, x: Floats, view: View, color: Any, marker: str) -> Floats:
        first, means, deviations = replicates(view)
        draw_points(
            axes,
            x[first],
            means,
            color,
            TRAIN_POINTS | {"marker": marker, "markersize": 3.6, "alpha": 1},
            yerr=deviations,
            capsize=0,
        )
        return np.append(means - deviations, means + deviations)

    def draw_rows(
        self,
        axes: Axes,
        x: Floats,
        y: Floats,
        series: Series,
        look: Any,
        sigma: Floats | None = None,
    ) -> None:
        is_drawn = np.arange(len(x)) % (len(x) // _MOST_POINTS + 1) == 0
        size = 3.4 if len(x) < 100 else 2.4 if len(x) < 2000 else 1
        usual = TRAIN_POINTS | {"marker": look[1], "markersize": size, "alpha": 0.75}
        sides = np.zeros(len(x)) if series.view.censored is None else series.view.censored
        groups = [
            (is_drawn & ~series.is_outlier & (sides == 0), usual),
            (series.is_outlier, _OUTLIERS),
        ]
        groups += [
            (sides == side, _BEYOND | {"marker": marker}) for side, marker in ((-1, "v"), (1, "^"))
        ]
        for rows, style in groups:
            if rows.any():
                draw_points(
                    axes,
                    x[rows],
                    y[rows],
                    look[0],
                    style,
                    yerr=None if sigma is None else sigma[rows],
                )

    def draw_curve(self, axes: Axes, view: View, color: Any, bands: Sequence[str]) -> Floats:
        """Returns the heights that should be in sight, if they aren't far from the data."""
        column = self.varying[0]
        X = refined(self.model, view, spaced_along(axes, view, column), column)
        broken, heights = curve_at(self.model, view.name, X, column)
        axes.plot(broken, heights, color=color, linewidth=1.1)
        if len(further := self.beyond(view)):
            ahead = forecast(self.model, further, view.name)
            axes.plot(further[:, column], ahead, color=color, linewidth=1.1, linestyle="--")
            X = np.vstack([X, further])
        for rival in self.rivals:
            axes.plot(
                *curve_at(rival, view.name, X, column), color=color, linewidth=0.9, linestyle=":"
            )
        for kind in bands:
            low, high = band(self.model, X, view.name, kind, self.level)
            alpha = 0.2 if kind == "confidence" else 0.09
            axes.fill_between(
                X[:, column], low, high, color=color, alpha=alpha, linewidth=0, zorder=0
            )
            heights = np.concatenate([heights, low, high])
        return heights


def is_spread_in_logs(values: Floats, least: float = _DECADES_APART) -> bool:
    """Whether they span many decades, more evenly than they do their range."""
    sizes = values[values > 0]
    if not len(sizes) or values.min() < 0 or sizes.max() < least * sizes.min():
        return False
    return Scales.of([View("", values[:, None], values)]).zeros[0] is not None


def axis_label(names: Names, column: str) -> str:
    unit = names.units.get(column)
    if unit in (None, "1", header_unit(column)):
        return plain(column)
    return plain(f"{without_unit(column)} ({unit})")


def scale_axis(axes: Axes, which: str, values: Floats, is_log: bool) -> None:
    """A logarithmic axis with a 0 or a negative value on it is linear around 0."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not is_log or not len(sizes):
        return
    set_scale, axis = (
        (axes.set_xscale, axes.xaxis) if which == "x" else (axes.set_yscale, axes.yaxis)
    )
    if values.min() > 0:
        set_scale("log")
    else:
        set_scale("symlog", linthresh=sizes.min(), linscale=_ZERO_GAP)
        _mark_break(axes, which, sizes.min() / 2 * (1 if values.max() > 0 else -1))
    _place_ticks(axis, values, sizes)


def replicates(view: View) -> tuple[Any, Floats, Floats]:
    """For each distinct row of inputs: its first place, and the mean and SD of its y."""
    _, first, places, counts = np.unique(view.X, True, True, True, axis=0)
    means = np.bincount(places.ravel(), view.y) / counts
    squares = np.bincount(places.ravel(), (view.y - means[places.ravel()]) ** 2)
    return first, means, np.sqrt(squares / np.maximum(counts - 1, 1))


def spaced_along(axes: Axes, view: View, column: int = 0) -> Floats:
    """Rows that lie evenly on the axis, over one of the view's inputs and at its others."""
    scale, ends = axes.xaxis.get_transform(), view.box[:, column]
    count = int(np.clip(_POINTS_A_ROW * len(view), _CURVE_POINTS, _MOST_CURVE_POINTS))
    low, high = scale.transform(ends)
    x = np.clip(scale.inverted().transform(np.linspace(low, high, count)), *ends)
    return rows_along(view, x, column)


def _mark_break(axes: Axes, which: str, place: float) -> None:
    along = axes.get_xaxis_transform() if which == "x" else axes.get_yaxis_transform()
    point = (place, 0) if which == "x" else (0, place)
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0}
    turn = 90 if which == "y" else 0
    axes.text(
        point[0], point[1], "//", transform=along, ha="center", va="center", rotation=turn, bbox=box
    )


def _place_ticks(axis: Axis, values: Floats, sizes: Floats) -> None:
    """At 1, 2 and 5, or at every so many powers of ten, whichever there is room for."""
    low, high = np.log10([sizes.min(), sizes.max()])
    decades = np.arange(np.floor(low), np.ceil(high) + 1)
    is_plain = low > -3.5 and high < 5
    room = min(max(axis.get_tick_space() - (1 if is_plain else 3), 3), _MOST_TICKS)
    choices = [np.outer(10**decades, steps).ravel() for steps in (range(1, 10), (1, 2, 5), (1, 3))]
    choices += [10 ** decades[decades % stride == 0] for stride in range(1, len(decades) + 1)]
    in_sight = [one[(one > 0.8 * sizes.min()) & (one < 1.25 * sizes.max())] for one in choices]
    ticks = next((one for one in in_sight if len(one) <= room), in_sight[-1])
    if len(ticks) < 2:
        ticks = np.array([float(f"{one:.3g}") for one in 10 ** np.linspace(low, high, 3)])
    if values.min() <= 0:  # or a label would run into that of 0
        ticks = ticks[
            np.log10(ticks) - low + _ZERO_GAP
            > (high - low + _ZERO_GAP) / (axis.get_tick_space() + 2)
        ]
    signs = [sign for sign in (-1, 1) if np.any(values * sign > 0)]
    zero = [0] if values.min() <= 0 <= values.max() else []
    axis.set_major_locator(FixedLocator([*np.outer(signs, ticks).ravel(), *zero]))
    minor = FixedLocator(np.outer(signs, in_sight[0]).ravel().tolist())
    axis.set_minor_locator(minor if high - low < 8 else NullLocator())
    axis.set_minor_formatter("")
    if is_plain:
        axis.set_major_formatter("{x:g}")
    else:
        axis.set_major_formatter(LogFormatterSciNotation(minor_thresholds=(np.inf, np.inf)))


def set_limits(axes: Axes, y: Floats, reach: Floats) -> None:
    """The data set them, so that a runaway curve or band can't flatten the points."""
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([y.min(), y.max()]))
    span = (high - low) or abs(low) or 1
    placed = scale.transform(reach[np.isfinite(reach)])
    room = span / 5
    if len(y) <= FEW_POINTS:
        room = max(span, np.ptp(scale.transform(np.abs(y).max() * np.array([1, 2]))))
    low, high = max(placed.min(), low - room), min(placed.max(), high + room)
    axes.set_ylim(
        *scale.inverted().transform(np.array([low - _MARGIN * span, high + _MARGIN * span]))
    )


def view_title(name: str, column: str | None = None, longest: int = _LONGEST_LABEL) -> str:
    half = longest // 2
    if name.replace(".", "").isdigit() and column not in (None, "view"):
        name = f"{column} {name}"
    return plain(name if len(name) <= longest else f"{name[:half]}…{name[1 - half :]}")
