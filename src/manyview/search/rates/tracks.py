"""The states over time in each view, as far as they are known: from a smoother, or from a law."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Array, Floats, View, output_of
from manyview.expression.evaluate import evaluate
from manyview.expression.system import ROUGH, System
from manyview.expression.tree import input_names, symbol_order
from manyview.model.families.by_column import ByColumn
from manyview.model.law import law_of
from manyview.search.rates.driving import dosed_so_far, moments_of_jumps, rows_on_grid
from manyview.stats.smoothing import smoothed

_STEPS = 240  # of a view's grid, at least
_LOWEST_FLOOR = 0.01  # or rows near 0 would make a trial law's smallest miss there decisive
_FEWEST_SPARE = 4.0  # rows of a column, to judge its noise by


@dataclass(frozen=True)
class Tracks:
    """Arrays are by view, time and state. A short view's last time is repeated."""

    X: Floats  # the law's inputs, for the first y column
    doses: Floats  # all so far, by view and time
    states: Floats
    slopes: Floats  # over each step
    jacobians: Floats  # of the rates in the states, over each step

    @property
    def times(self) -> Floats:
        return self.X[..., 0]

    @property
    def inflows(self) -> Floats:
        """Of doses, over each step."""
        steps = np.diff(self.times)
        return np.asarray(np.diff(self.doses) / np.where(steps > 0, steps, 1))

    @property
    def inputs(self) -> dict[str, Floats]:
        """By symbol."""
        return dict(zip(input_names(self.X.shape[2]), np.moveaxis(self.X, 2, 0), strict=True))


def columns_of(view: View, n_states: int) -> Array:
    return output_of(view.X) if n_states > 1 else np.zeros(len(view), int)


def _grid_for(views: Sequence[View], frame: System) -> Floats:
    """Each view's own times, with more between them."""
    grids = []
    for view in views:
        edges = np.union1d(view.X[:, 0], [frame.origin])
        parts = -(-_STEPS // (len(edges) - 1))
        grids.append(
            np.interp(np.arange(parts * (len(edges) - 1) + 1) / parts, range(len(edges)), edges)
        )
        grids[-1][::parts] = edges
        grids[-1] = np.union1d(grids[-1], moments_of_jumps(frame, view))
    longest = max(map(len, grids))
    return np.array([np.pad(one, (0, longest - len(one)), "edge") for one in grids])


def sketched(views: Sequence[View], frame: System) -> tuple[Tracks, list[Floats], bool]:
    """Also `noise_about` the smoother."""
    n_states, times = len(frame.states), _grid_for(views, frame)
    spreads = [np.ones(len(view)) for view in views]
    for _ in range(2):
        states, lines, spares = np.empty((*times.shape, n_states)), [], []
        for at, view in enumerate(views):
            line, spare = np.empty((2, len(view)))
            for state in range(n_states):
                rows = columns_of(view, n_states) == state
                curve, spare[rows] = smoothed(view.X[rows, 0], view.y[rows], spreads[at][rows])
                states[at, :, state], line[rows] = curve(times[at]), curve(view.X[rows, 0])
            lines.append(line)
            spares.append(spare)
        spreads, is_known = noise_about(views, n_states, lines, np.concatenate(spares))
    steps = np.diff(times)[..., None]
    slopes = np.diff(states, axis=1) / np.where(steps > 0, steps, 1)
    X, doses = rows_on_grid(frame, views, times), dosed_so_far(frame, views, times)
    return Tracks(X, doses, states, slopes, np.zeros((*slopes.shape, n_states))), spreads, is_known


def noise_about(
    views: Sequence[View], n_states: int, lines: Sequence[Floats], spare: Floats
) -> tuple[list[Floats], bool]:
    """Each row's, and whether enough rows are spare to know it. If not, it goes by size."""
    columns = np.concatenate([columns_of(view, n_states) for view in views])
    y, curve = np.concatenate([view.y for view in views]), np.concatenate(lines)
    is_known = bool(np.bincount(columns, spare).min() >= _FEWEST_SPARE)
    if not is_known:
        sizes = np.array([np.abs(y[columns == one]).max() or 1 for one in range(n_states)])
        spreads = sizes[columns] / 30
    else:
        noise = ByColumn.likeliest(columns, curve, (y - curve) ** 2, spare, True)
        floors = [_LOWEST_FLOOR * np.abs(curve[columns == one]).max() for one in range(n_states)]
        heights = np.maximum(np.abs(curve), np.take(floors, columns))
        spreads = noise.spread_at(np.column_stack([columns, columns]), heights)
    return np.split(spreads, np.cumsum([*map(len, views)])[:-1]), is_known


def forgetting(tracks: Tracks, rate: float) -> Tracks:
    """As if each miss died away, so that errors of the smoother can't pile up."""
    whole = np.ptp(tracks.times, axis=1)[:, None, None, None]
    return replace(
        tracks, jacobians=0 * tracks.jacobians - rate / whole * np.eye(tracks.states.shape[2])
    )


@np.errstate(all="ignore")
def under(system: System, values: Floats, tracks: Tracks, is_solved: bool) -> Tracks | None:
    """With the law's Jacobians, and if `is_solved`, with its own states too."""
    states, slopes, count = tracks.states, tracks.slopes, len(system.states)
    if is_solved:
        law, X = law_of(system, ROUGH), np.repeat(tracks.X[:, :, None], count, axis=2)
        if count > 1:
            X[..., OUTPUT_PLACE] = range(count)
        states = law.values(X.reshape(len(values), -1, X.shape[-1]), values).reshape(states.shape)
    known = dict(zip(symbol_order(system), values.T[..., None], strict=True))

    def rates_at(points: Floats) -> Floats:
        at = known | dict(zip(system.state_labels, np.moveaxis(points, 2, 0), strict=True))
        at |= {name: values[:, : points.shape[1]] for name, values in tracks.inputs.items()}
        return np.stack([evaluate(one, at) + 0 * points[..., 0] for one in system.rates], axis=2)

    middles, nudges = (states[:, 1:] + states[:, :-1]) / 2, 1e-6 * np.abs(states).max(axis=(0, 1))
    jacobians = np.stack(
        [(rates_at(middles + one) - rates_at(middles)) / one.sum() for one in np.diag(nudges)],
        axis=3,
    )
    if is_solved:
        rates = np.nan_to_num(rates_at(states))
        slopes = (rates[:, 1:] + rates[:, :-1]) / 2
        for scale in system.dose_scale:
            slopes[..., system.dosed] += evaluate(scale, known) * tracks.inflows
    if not np.isfinite(states).all():
        return None
    jacobians = np.where(np.isfinite(jacobians), jacobians, 0)
    return replace(tracks, states=states, slopes=slopes, jacobians=jacobians)
