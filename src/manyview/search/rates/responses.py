"""How the rows would respond to each term in each rate, to first order about some tracks.

A law's solution is x + δ, where δ' = Jδ + rate(x) - x'. That is linear in the rate's coefficients,
so every sum of terms is a linear regression on the same columns, with noise only in the rows. With
J = 0 this is integral matching. With the J of a good law, it is close to integrating each one.
"""

import copy
from collections.abc import Sequence

import numpy as np
from scipy.linalg import expm

from manyview.core.views import Floats, View
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import state_names
from manyview.search.rates.terms import Term, is_positive
from manyview.search.rates.tracks import Tracks, columns_of

_MOST_GROWTH = 3.0  # of a miss in one step, as a logarithm
_NUDGE = 1e-4


class Responses:
    """An *entry* is a term in one state's rate. It has a column, and one more for each own value.

    The first values and the scale of doses are projected out. Columns have length 1 over all views.
    """

    @np.errstate(all="ignore")
    def __init__(
        self, terms: Sequence[Term], tracks: Tracks, views: Sequence[View], dosed: int | None
    ) -> None:
        n_states, self.n_rows = tracks.states.shape[2], sum(map(len, views))
        pushes = _pushes(terms, tracks)
        widths = np.tile([1 + len(one.guess) for one in terms], n_states)
        self.widths, self.starts = widths, np.cumsum(widths) - widths
        grams, firsts, self._by_state = [], [], np.zeros((len(views), 2, n_states))
        for at, view in enumerate(views):
            moved = _moved(tracks, at, pushes[at], dosed)
            places = np.searchsorted(tracks.times[at], view.X[:, 0]), columns_of(view, n_states)
            rows = moved[places]
            rows[:, -1] += view.y - tracks.states[at][places]
            rows = np.nan_to_num(rows / np.reshape(view.error_scale, (-1, 1))).clip(-1e100, 1e100)
            free, others = np.split(rows, [n_states + (dosed is not None)], axis=1)
            firsts.append(np.linalg.lstsq(free, others)[0])
            left = others - free @ firsts[-1]
            grams.append(left.T @ left)
            self._by_state[at] = [
                np.bincount(places[1], one, n_states) for one in (left[:, -1] ** 2, None)
            ]
        self.lengths = np.sqrt(np.einsum("vii->i", grams))[:-1] + 1e-150
        scales = np.append(self.lengths, 1)
        self.grams: Floats = np.array(grams) / scales / scales[:, None]
        self._firsts = np.array(firsts)
        self._origins = np.pad(tracks.states[:, 0], [(0, 0), (0, int(dosed is not None))])
        self.first_doses, self.has_later_doses = (
            tracks.doses[:, 0],
            np.ptp(tracks.doses, axis=1) > 0,
        )

    def of_state(self, state: int) -> "Responses":
        """On its rows alone. That holds only for tracks in which no state drives another."""
        other, (squares, rows) = copy.copy(self), self._by_state[..., state].T
        other.grams, other.n_rows = self.grams.copy(), int(rows.sum())
        other.grams[:, -1, -1] = squares
        return other

    def first_values(self, columns: Sequence[int], coefficients: Floats) -> Floats:
        """By view and state, for coefficients in the data's own units.

        They include any dose at the first time. With doses, a last column has their scale.
        """
        explained = np.einsum("vsc,vc->vs", self._firsts[:, :, columns], coefficients)
        return np.asarray(self._origins + self._firsts[:, :, -1] - explained)


def _pushes(terms: Sequence[Term], tracks: Tracks) -> Floats:
    """By view, step and column: each term, and its slopes in its own values."""
    known, states = tracks.inputs, tracks.states
    for name, track in zip(state_names(states.shape[2]), np.moveaxis(states, 2, 0), strict=True):
        low, high = track.min(), track.max()
        known[name] = np.maximum(track, 1e-9 * high) if is_positive(low, high) else track
    columns = []
    for term in terms:
        tree, at = term.tree, known | dict(term.guess)
        columns.append(plain := evaluate(tree, at) + np.zeros(states.shape[:2]))
        for name, reach in term.reach.items():
            nudged = evaluate(tree, at | {name: term.guess[name] + _NUDGE * reach})
            columns.append((nudged - plain) / _NUDGE)
    table = np.stack(columns, axis=2)
    table[..., ~np.isfinite(table).all(axis=(0, 1))] = 0
    return np.asarray((table[:, 1:] + table[:, :-1]) / 2)


def _moved(tracks: Tracks, view: int, pushes: Floats, dosed: int | None) -> Floats:
    """By time and state: δ from each first value, any doses, each entry's columns, and x'."""
    steps, count = np.diff(tracks.times[view])[:, None, None], tracks.states.shape[2]
    sizes = np.abs(tracks.states).max(axis=(0, 1)) + 1e-150
    flows = tracks.jacobians[view] * steps * sizes / sizes[:, None]
    growth = np.linalg.eigvals(flows.clip(-1e6, 1e6)).real.max(axis=1)[:, None, None]
    joint = np.zeros((len(steps), 2 * count, 2 * count))
    joint[:, :count, :count] = (
        flows.clip(-1e6, 1e6) * _MOST_GROWTH / np.maximum(growth, _MOST_GROWTH)
    )
    joint[:, :count, count:] = np.eye(count)
    carry, gain = np.split(expm(joint)[:, :count] * sizes[:, None] / np.tile(sizes, 2), 2, axis=2)
    gain = gain * steps
    n_free = count + (dosed is not None)
    moved = np.zeros((len(steps) + 1, count, n_free + count * pushes.shape[1] + 1))
    moved[0, :, :count] = np.eye(count)
    if dosed is not None:
        moved[1:, :, count] = gain[:, :, dosed] * tracks.inflows[view, :, None]
    moved[1:, :, n_free:-1] = (gain[..., None] * pushes[:, None, None]).reshape(
        len(steps), count, -1
    )
    moved[1:, :, -1] = np.einsum("kij,kj->ki", gain, tracks.slopes[view])
    for step, matrix in enumerate(carry):
        moved[step + 1] += matrix @ moved[step]
    return moved
