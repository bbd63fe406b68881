"""Profile-likelihood intervals: how far a value can be pushed before the fit gets too much worse.

The other values are refitted at each try. The loss may rise by as much as it would at the end of
the usual interval, value ± t · error, if the law were linear. So the two agree for a linear law,
under any weights.
"""

from collections.abc import Callable

import numpy as np

from manyview.core.views import Array, Floats
from manyview.fitting.solve.solver import Solver
from manyview.stats.bands import quantile
from manyview.stats.covariance import Covariance

# Up to this many views times parameters times rows, the constants follow each view's parameters.
# Beyond it a single view hardly moves them, and their uncertainty only widens its intervals.
_JOINT_EFFORT = 2e6
_TRIES = 80
_PRECISION = 5e-4
_LONGEST_STRIDE = 4.0
_TOWARD_ZERO, _NEAR_ZERO = 0.8, 0.002  # shares of the way there
_OPEN = 1e6  # times the first try, or the value
_DELICATE = 1e4  # how much more a value can move with the others following than without

# Fits tables of values in which one has been moved, and gives their losses.
_Refit = Callable[[Floats, Array, int], Floats]


def profile_intervals(solver: Solver, best: Floats, covariance: Covariance, level: float) -> Floats:
    """By view, value and end. An end that the data don't set is infinite, or the value's bound."""
    return _Profiler(solver, best, covariance, level).run()


def plain_intervals(best: Floats, covariance: Covariance, level: float) -> Floats:
    """Value ± t · error."""
    reach = quantile(level, covariance.freedom) * covariance.errors
    return np.stack([best[:, :-1] - reach, best[:, :-1] + reach], axis=-1)


class _Profiler:
    def __init__(self, solver: Solver, best: Floats, covariance: Covariance, level: float) -> None:
        self.solver, self.best, self.covariance = solver, best, covariance
        self.t = quantile(level, covariance.freedom)
        self.ends = plain_intervals(best, covariance, level)
        self.is_delicate = bool(np.any(covariance.slack * covariance.pull > _DELICATE))
        self.losses = solver.each(best.copy(), steps=0)

    def run(self) -> Floats:
        solver, n_views = self.solver, len(self.best)
        has_constants = solver.n_symbols > solver.n_params
        is_exact = self.losses < 1e6 * solver.rounding
        if solver.is_linear or is_exact.all():
            return np.clip(self.ends, *solver.bounds[:, :-1, None])
        effort = n_views * solver.n_params * sum(map(len, solver.views))
        for column in range(solver.n_symbols):
            if column >= solver.n_params:
                self.ends[:, column] = self._jointly(np.zeros(1, int), column)
            elif has_constants and effort <= _JOINT_EFFORT:
                self.ends[:, column] = self._jointly(np.arange(n_views), column)
            else:
                views = np.flatnonzero(~is_exact)
                self.ends[views, column] = self._separately(views, column)
        return self.ends

    def _separately(self, views: Array, column: int) -> Floats:
        held, picks = self.solver.holding([column]), np.repeat(views, 2)

        def refit(tables: Floats, tries: Array, steps: int) -> Floats:
            losses = self.solver.each(tables[:, 0], picks[tries], held, steps)
            if steps and self.is_delicate:
                losses = self.solver.each(tables[:, 0], picks[tries], held, steps, precise=True)
            return np.asarray(losses - self.losses[picks[tries]])

        slack = self.covariance.slack_alone
        return self._push(
            refit, self.best[picks, None], np.ones((len(picks), 1), bool), column, picks, slack
        )

    def _jointly(self, views: Array, column: int) -> Floats:
        picks = np.repeat(views, 2)
        moved = (picks[:, None] == np.arange(len(self.best))) | (column >= self.solver.n_params)
        held = moved[:, :, None] & self.solver.holding([column])

        def refit(tables: Floats, tries: Array, steps: int) -> Floats:
            losses = self.solver.together(tables, held[tries], steps)
            if steps and self.is_delicate:
                losses = self.solver.together(tables, held[tries], steps, precise=True)
            return np.asarray(losses.sum(axis=1) - self.losses.sum())

        tables = np.stack([self.best] * len(picks))
        return self._push(refit, tables, moved, column, picks, self.covariance.slack)

    def _push(
        self,
        refit: _Refit,
        best: Floats,
        moved: Array,
        column: int,
        views: Array,
        slack: Floats,
    ) -> Floats:
        """Pushes the tables of `best`, down and up in turn, until the loss is at its limit.

        `moved` marks the rows of each table in which the column is pushed.
        """
        covariance, sign = self.covariance, np.resize([-1.0, 1.0], len(best))
        value, t, error = (
            self.best[views, column],
            self.t[views, column],
            covariance.errors[views, column],
        )
        bound = np.where(sign < 0, *self.solver.bounds[:, column])
        with np.errstate(all="ignore"):
            is_loose = np.isinf(error)
            noise = np.where(
                is_loose, covariance.variances[views] ** 0.5, error / slack[views, column]
            )
            size = np.where(value == 0, 1, np.abs(value))
            first = np.where(is_loose, size / 2, t * error)
            walk = _Walk(
                first,
                np.where(value * sign < 0, size, np.inf),
                np.abs(bound - value),
                _OPEN * np.maximum(first, size),
                (t * noise) ** 2,
            )
            inside, earlier = best.copy(), best.copy()
            for _ in range(_TRIES):
                if not len(tries := np.flatnonzero(~walk.is_done)):
                    break
                starts = _starts(walk, tries, inside[tries], earlier[tries], best[tries])
                place = (value + sign * walk.next)[tries, None]
                np.copyto(starts[..., column], place, where=moved[tries])
                rises = np.nan_to_num([refit(tables, tries, 0) for tables in starts], nan=np.inf)
                tables = starts[rises.argmin(axis=0), range(len(tries))]
                is_inside = walk.take(tries, refit(tables, tries, 60))
                earlier[tries[is_inside]] = inside[tries[is_inside]]
                inside[tries[is_inside]] = tables[is_inside]
            ends = value + sign * walk.result
            # Where the law stops being defined at 0, the walk closes in on that.
            ends[walk.is_at_edge & (np.abs(ends) < 2 * _PRECISION * np.abs(value))] = 0
        return np.where(walk.result >= walk.to_bound, bound, ends).reshape(-1, 2)


def _starts(walk: "_Walk", tries: Array, inside: Floats, earlier: Floats, best: Floats) -> Floats:
    """For the next fits: the last fit inside, and its continuations along two secants.

    One secant comes from the best fit, and one from the fit before. The latter follows a valley
    that bends, where moving one value alone may leave the law undefined.
    """
    ahead, near = (walk.next - walk.near)[tries], walk.near[tries]
    starts = [inside]
    for behind, distance in ((best, near), (earlier, near - walk.earlier[tries])):
        share = np.where(distance > 0, ahead / distance, 0)
        starts.append(inside + (inside - behind) * share[:, None, None])
    return np.array(starts)


class _Walk:
    """Seeks, for many values at once, the distance at which a loss has risen by its allowance.

    It works with the root of the rise, as a share of the allowance, which is nearly linear.

    A try at which the law is undefined may only have had a poor start. So it is repeated from
    each nearer fit, and ends the interval only if it fails from right beside it.
    """

    def __init__(
        self, first: Floats, to_zero: Floats, to_bound: Floats, farthest: Floats, allowance: Floats
    ) -> None:
        self.to_bound, self.farthest, self.allowance = to_bound, farthest, allowance
        self.to_zero = to_zero
        self.next = np.minimum(first, np.minimum(to_bound, _TOWARD_ZERO * to_zero))
        self.near, self.near_rise, self.earlier = np.zeros((3, len(first)))
        self.far, self.far_rise = np.full((2, len(first)), np.inf)
        self.is_done = ~(allowance > 0) | ~(self.next > 0)
        self.first, self.result = first, np.where(np.isnan(allowance), np.nan, self.next)
        self.is_at_edge = np.zeros(len(first), bool)

    def take(self, tries: Array, rises: Floats) -> Array:
        """Returns which of these tries lie inside."""
        rise = np.nan_to_num(
            np.sqrt(np.maximum(rises, 0) / self.allowance[tries]), nan=np.inf, posinf=np.inf
        )
        is_inside, here = rise < 1, self.next[tries]
        self.earlier[tries[is_inside]] = self.near[tries[is_inside]]
        self.far[tries[is_inside & (here >= self.far[tries])]] = np.inf
        self.near[tries[is_inside]], self.near_rise[tries[is_inside]] = (
            here[is_inside],
            rise[is_inside],
        )
        self.far[tries[~is_inside]], self.far_rise[tries[~is_inside]] = (
            here[~is_inside],
            rise[~is_inside],
        )
        near, near_rise, far, far_rise = (
            one[tries] for one in (self.near, self.near_rise, self.far, self.far_rise)
        )
        is_repeated = is_inside & np.isfinite(far) & np.isinf(far_rise)
        is_closed = (far - near < _PRECISION * near) & ~is_repeated
        # A jump in the loss means that the fit beyond it got stuck. It gets a nearer start.
        has_jumped = is_closed & np.isfinite(far_rise) & (near_rise < 0.98) & (far_rise > 1.02)
        far[has_jumped] = self.far[tries[has_jumped]] = np.inf
        share = (1 - near_rise) / (far_rise - near_rise)
        share = np.where(far_rise < 3, np.clip(share, 0.02, 0.98), np.where(near > 0, 0.5, 0.25))
        stride = np.where(
            near_rise < 0.97, np.minimum(near_rise**-2, _LONGEST_STRIDE), 1 / near_rise
        )
        stride = np.where(is_inside & (near > 3 * self.first[tries]), _LONGEST_STRIDE, stride)
        following = np.where(np.isinf(far), near * stride, near + share * (far - near))
        following = np.where(is_repeated, far, following)
        # Beyond 0 there may be another valley, so the walk mustn't leap the ridge before it.
        to_zero = self.to_zero[tries]
        is_short = near < (1 - _NEAR_ZERO) * to_zero
        following = np.where(
            is_short, np.minimum(following, near + _TOWARD_ZERO * (to_zero - near)), following
        )
        is_found = np.abs(rise - 1) < _PRECISION
        is_open = (near >= self.to_bound[tries]) | (near >= self.farthest[tries])
        self.is_at_edge[tries] = is_closed & np.isinf(far_rise)
        self.is_done[tries] = is_found | is_open | (is_closed & ~has_jumped)
        self.next[tries] = np.minimum(following, self.to_bound[tries])
        best_guess = np.where(is_found, here, np.where(np.isinf(far), near, following))
        self.result[tries] = np.where(is_open, np.inf, best_guess)
        return is_inside
