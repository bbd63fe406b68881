"""One model against its data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from manyview.core.views import Floats, View
from manyview.model.model import Model
from manyview.report.plots.style import GREY, label_log_axis

TRAIN_POINTS = {"marker": "o", "markersize": 2.8, "markeredgewidth": 0, "alpha": 0.6}
TEST_POINTS = {"marker": "D", "markersize": 3, "markerfacecolor": "white", "markeredgewidth": 0.7}

_CURVE_POINTS, _MOST_CURVE_POINTS = 600, 20_000
_REFINEMENTS, _STRAIGHT = 10, 1e-3  # of the range of y


def draw_fit(
    axes: Axes,
    model: Model,
    train: Sequence[View],
    test: Sequence[View],
    colors: Sequence[Any],
    log_x: bool = False,
    log_y: bool = False,
) -> None:
    """Curves through the points for one input; predicted against observed for several."""
    one_input = train[0].X.shape[1] == 1
    if one_input and log_x:
        use_log_x(axes, np.concatenate([view.X[:, 0] for view in (*train, *test)]))
    for index, (view, color) in enumerate(zip(train, colors, strict=True)):
        parts = [view, test[index]] if test else [view]
        for part, look in zip(parts, (TRAIN_POINTS, TEST_POINTS), strict=False):
            if one_input:
                draw_points(axes, part.X[:, 0], part.y, color, look, yerr=part.sigma)
            else:
                predicted = model.predict(part.X, part.name)
                draw_points(axes, part.y, predicted, color, look, xerr=part.sigma)
        if one_input:
            x = np.concatenate([part.X[:, 0] for part in parts])
            grid = along_axis(axes, x.min(), x.max())[:, None]
            axes.plot(*curve_at(model, view.name, grid), color=color, linewidth=1.1)
    fit_y_axis(axes, np.concatenate([view.y for view in (*train, *test)]), log_y)
    if not one_input:
        axes.set_xscale(axes.get_yscale())
        axes.set_xlim(axes.get_ylim())
        axes.plot(axes.get_ylim(), axes.get_ylim(), color=GREY, linewidth=0.6, zorder=0)


def use_log_x(axes: Axes, x: Floats) -> None:
    """Rows at 0 or below stay in view, on an axis that is linear up to the least positive x."""
    if x.min() > 0:
        axes.set_xscale("log")
        margin = (x.max() / x.min()) ** 0.05 if np.ptp(x) else 2
        axes.set_xlim(x.min() / margin, x.max() * margin)
        label_log_axis(axes.xaxis, most_ticks=6)
    elif x.any():
        axes.set_xscale("symlog", linthresh=np.abs(x[x != 0]).min(), linscale=0.3)


def along_axis(axes: Axes, low: float, high: float) -> Floats:
    """Values of x that are evenly spaced on the page."""
    to_page = axes.xaxis.get_transform()
    left, right = to_page.transform(np.array([low, high]))
    return np.asarray(to_page.inverted().transform(np.linspace(left, right, _CURVE_POINTS)))


def fit_y_axis(axes: Axes, y: Floats, is_log: bool, margin: float = 0.08) -> None:
    """The data set the limits, so that a runaway curve can't flatten them.

    The axis stays linear if a logarithmic one would hide a row.
    """
    is_log = is_log and y.min() > 0
    places = np.log10(y) if is_log else y
    room = margin * (np.ptp(places) or abs(places[0]) or 1)
    ends = np.array([places.min() - room, places.max() + room])
    axes.set_ylim(*(10**ends if is_log else ends))
    if is_log:
        axes.set_yscale("log")
        label_log_axis(axes.yaxis)


def draw_points(
    axes: Axes, x: Floats, y: Floats, color: Any, look: dict[str, Any], **errors: Any
) -> None:
    many = len(x) > 2000  # as vectors they would make a huge PDF
    axes.errorbar(
        x, y, color=color, linestyle="", elinewidth=0.5, rasterized=many, **look, **errors
    )


def rows_along(view: View, x: Floats, column: int) -> Floats:
    """At the view's values of the other inputs."""
    return np.where(np.arange(view.X.shape[1]) == column, x[:, None], view.X[0])


def refined(model: Model, view: View, X: Floats, column: int) -> Floats:
    """With the view's own rows, and with more wherever the curve bends, so that no peak is cut."""
    x = np.union1d(X[:, column], view.X[: _MOST_CURVE_POINTS // 2, column])
    for _ in range(_REFINEMENTS):
        middles = (x[1:] + x[:-1]) / 2
        y, between = (model.curve(rows_along(view, one, column), view.name) for one in (x, middles))
        with np.errstate(invalid="ignore"):
            is_bent = np.abs(between - (y[1:] + y[:-1]) / 2) > _STRAIGHT * np.ptp(view.y)
        if not is_bent.any() or len(x) > _MOST_CURVE_POINTS:
            break
        x = np.union1d(x, middles[is_bent])
    return rows_along(view, x, column)


def curve_at(model: Model, view: str, X: Floats, column: int = 0) -> tuple[Floats, Floats]:
    """Along one input, with NaN at each pole, so that no line is drawn across it."""
    x, y = X[:, column], model.curve(X, view)
    joined = np.flatnonzero(np.isfinite(y[:-1]) & np.isfinite(y[1:]))
    poles = model.poles(view, np.stack([X[joined], X[joined + 1]], axis=1))
    breaks = joined[~np.isnan(poles[:, 0])] + 1
    y[~np.isfinite(y)] = np.nan
    return np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan)
