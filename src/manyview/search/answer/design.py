"""Where to measure next, to tell the laws of a shortlist apart.

If one law is true, new rows speak against another as far as that can't bend to meet them. Rows are
added one at a time, each where it does most for the pairs of laws that are still unsettled.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Floats, View, evenly
from manyview.expression.system import System
from manyview.model.families import family_named
from manyview.model.law import linearise
from manyview.model.model import Model
from manyview.search.discover.proposal import Measurement

_BEYOND = 0.2  # of an input's range, on either side
_STEPS, _POINTS, _MOST_VIEWS = 15, 150, 12
_MOST_ROWS, _ENOUGH = 60, 0.9  # the share of the doubt that should be settled
_DECISIVE = 2.0  # nats against a law that settle two thirds of the doubt about it
_WIDE = 30.0  # the ratio of an input's ends from which it is spaced by factors
_AGAIN = 1.15  # in favour of an input that is already on the list, which is less work


@np.errstate(all="ignore")
def next_measurements(
    models: Sequence[Model], weights: Sequence[float], views: Sequence[View]
) -> list[Measurement]:
    """The most telling first. The models have their uncertainties, and the first has the noise."""
    views = [views[at] for at in evenly(len(views), _MOST_VIEWS)]
    known = [
        (model, weight)
        for model, weight in zip(models, weights, strict=True)
        if model.inference and all(view.name in model.inference.views for view in views)
    ]
    if len(known) < 2:
        return []
    if isinstance(system := models[0].tree, System):
        grids, n_chosen = np.array([_times_for(system, view) for view in views]), 1
    else:
        grids, n_chosen = np.array([_grid(view) for view in views]), None
    curves, slopes = _predictions([model for model, _ in known], views, grids)
    odds = np.array([weight for _, weight in known])
    doubts = np.outer(odds, odds) * (1 - np.eye(len(odds)))
    # By true law, other law, view and place.
    gaps, against = curves[:, None] - curves[None], np.zeros(doubts.shape)
    rows: Counter[tuple[int, int]] = Counter()
    favour = np.ones(curves.shape[1:])
    while (
        rows.total() < _MOST_ROWS
        and np.sum(doubts * np.exp(-against / _DECISIVE)) > (1 - _ENOUGH) * doubts.sum()
    ):
        variances = 1 + np.sum(slopes**2, axis=-1)
        gains = gaps**2 / variances / 2
        left = doubts * np.exp(-against / _DECISIVE)
        worth = np.einsum("ij,ijvp->vp", left, -np.expm1(-gains / _DECISIVE)) * favour
        view, place = np.unravel_index(np.argmax(worth), worth.shape)
        if worth[view, place] < 2e-3 * doubts.sum() and rows:
            break
        rows[int(view), int(place)] += 1
        favour[:, place] = _AGAIN
        against += gains[:, :, view, place]
        here, variance = slopes[:, view, place].copy(), variances[:, view, place]
        pull = np.einsum("jpk,jk->jp", slopes[:, view], here) / variance[:, None]
        gaps[:, :, view] -= pull * gaps[:, :, view, place, None]
        slopes[:, view] -= pull[..., None] * (here / (1 + variance[:, None] ** -0.5))[:, None]
    return [
        Measurement(views[view].name, grids[view, place, :n_chosen].tolist(), count)
        for (view, place), count in rows.items()
    ]


def _predictions(
    models: Sequence[Model], views: Sequence[View], grids: Floats
) -> tuple[Floats, Floats]:
    """By law, view and place, in units of a row's noise: the curve, and its slopes in errors."""
    most = max(len(one.symbols) for one in models)
    curves, slopes = (
        np.zeros((len(models), *grids.shape[:2])),
        np.zeros((len(models), *grids.shape[:2], most)),
    )
    for at, (view, X) in enumerate(zip(views, grids, strict=True)):
        for law, model in enumerate(models):
            assert model.inference
            linear, scatter = (
                linearise(model, [View(view.name, X, 0 * X[:, 0], 1 + 0 * X[:, 0])]),
                model.inference.views[view.name],
            )
            root = (
                np.linalg.qr(np.array(scatter.root), mode="r")
                if model.symbols
                else np.zeros((0, 0))
            )
            curves[law, at], slopes[law, at, :, : len(root)] = (
                -linear.residuals,
                linear.jacobian @ np.transpose(root),
            )
            if not law:
                family = family_named(model.inference.errors, model.inference.learned)
                noise = scatter.noise * family.spread_at(X, curves[0, at]) + np.zeros(len(X))
        curves[:, at] /= noise
        slopes[:, at] /= noise[:, None]
    is_sound = np.isfinite(curves).all(axis=0) & np.isfinite(slopes).all(axis=(0, 3))
    return np.where(is_sound, curves, 0), np.where(np.expand_dims(is_sound, -1), slopes, 0)


def _times_for(system: System, view: View) -> Floats:
    """Each y column at each time. Doses and inputs are those that the view has had."""
    times = _grid(replace(view, X=view.X[:, :1]))
    X = np.tile(view.X[0], (len(system.outputs), len(times), 1))
    X[..., :1] = times
    if system.outputs[1:]:
        X[..., OUTPUT_PLACE] = np.arange(len(system.outputs))[:, None]
    return X.reshape(-1, X.shape[-1])


def _grid(view: View) -> Floats:
    """Round numbers in the view's ranges and a little beyond, though never across 0."""
    count = view.X.shape[1]
    random = np.random.default_rng(0)
    shares = (
        np.linspace(0, 1, _STEPS)[:, None]
        if count == 1
        else random.choice([0, 0, 0.25, 0.5, 0.75, 1, 1], (_POINTS, count))
    )
    columns = []
    for share, (low, high) in zip(shares.T, view.box.T.tolist(), strict=True):
        stretched = share * (1 + 2 * _BEYOND) - _BEYOND
        if low > 0 and high > _WIDE * low:
            column = low * (high / low) ** stretched.clip(-0.1, 1.1)
            columns.append([float(f"{one:.2g}") for one in column])
            continue
        first, last = low - _BEYOND * (high - low), high + _BEYOND * (high - low)
        first, last = (
            max(first, low / 2) if low >= 0 else first,
            min(last, high / 2) if high <= 0 else last,
        )
        column = first + share * (last - first)
        steps = 10 ** (np.floor(np.log10(np.minimum(np.abs(column), high - low).clip(1e-300))) - 1)
        columns.append(
            [float(f"{one:.15g}") for one in np.round(column / steps) * steps]
            if high > low
            else [low] * len(column)
        )
    return np.transpose(columns)
