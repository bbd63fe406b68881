"""Profile-likelihood intervals: how far a value can be pushed before the fit gets too much worse.

The other values are refitted at each try. The deviance may rise by as much as it would at the end
of Wald's interval, value ± t · error, if the law were linear. So the two agree for a linear law,
under any weights and dispersions. All ends of all values are sought at once.
"""

from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.likelihood import Likelihood, descend, rounding_of, tables_of
from manyview.estimation.maximum import Fit
from manyview.estimation.optimiser import Stopping
from manyview.inference.covariance import Covariance
from manyview.inference.quantiles import quantile
from manyview.model.problem import Design
from manyview.stats.block_arrow import lengths_of

# Up to this many own values times rows, the coefficients follow each of them. Beyond it a single
# view hardly moves them, and their uncertainty only widens its intervals.
_JOINT_EFFORT = 3e5
_MOST_CELLS = 3e6  # coefficients squared times views, beyond which they get Wald's intervals
_EXACT = 1e7  # times the law's precision: residuals that are too small to have a profile
_TRIES, _STEPS = 80, 60
_PRECISION = 5e-4  # of an end's distance, which is far less than the two digits that are shown
_NEWTON = 0.02  # a miss from which Newton's step, whose error goes as its square, is that precise
_LONGEST_STRIDE = 4.0  # times the distance so far
_TOWARD_ZERO, _NEAR_ZERO = 0.8, 0.002  # shares of the way there
_OPEN = 1e6  # times the first try or the value, from where an end counts as infinite


def wald_intervals(fit: Fit, covariance: Covariance, level: float) -> Floats:
    """Value ± t · error, within bounds. By view, value and end."""
    reach = quantile(level, covariance.freedom) * covariance.errors
    ends = np.stack([fit.values - reach, fit.values + reach], axis=-1)
    return np.asarray(np.clip(ends, *fit.problem.bounds[..., None]))


@np.errstate(all="ignore")
def profile_intervals(
    fit: Fit, covariance: Covariance, level: float, holds_coefficients: bool = False
) -> Floats:
    """Likewise. An end that the data don't set is infinite, or the value's bound."""
    problem, ends = fit.problem, wald_intervals(fit, covariance, level)
    design, n_views = problem.design, len(problem.views)
    if problem.law.linear.all() and problem.is_linear and np.isinf(problem.bounds).all():
        return ends
    everyone = np.arange(n_views)
    costs = Likelihood(problem, everyone[:, None]).costs(fit.values.T[..., None])[:, 0]
    exact = max(_EXACT * np.finfo(float).eps / problem.law.precision, 1e3) ** 2 * rounding_of(
        problem
    )
    inexact = np.flatnonzero(np.abs(costs) > exact)
    if not len(inexact):
        return ends

    n_coefficients = 0 if holds_coefficients else len(design.moved)
    own_effort = n_views * len(design.own) * len(problem.rows.whole)
    has_profiles = 0 < n_coefficients**2 * n_views <= _MOST_CELLS
    is_joint = has_profiles and own_effort <= _JOINT_EFFORT
    views, places = inexact.repeat(len(design.own)), np.tile(design.own, len(inexact))
    is_free = ~problem.is_pinned[views, places]
    views, places = views[is_free], places[is_free]
    profiler = _Profiler(fit, covariance, level, costs)
    if len(views) and not is_joint:
        ends[views, places] = profiler.ends(_Targets(views, places, None))
    if has_profiles:
        own = slice(None if is_joint else 0)
        members = np.concatenate([design.weights != 0, views[own, None] == everyone])
        places = np.append(design.moved, places[own])
        found = profiler.ends(_Targets(members.argmax(axis=1), places, members))
        for marks, place, pair in zip(members, places, found, strict=True):
            ends[marks, place] = pair
    return ends


class _Targets(NamedTuple):
    """Values whose intervals are sought."""

    views: Array
    places: Array
    members: (
        Array | None
    )  # marks the views that have each. Without them, each view is fitted alone.

    def twice(self) -> "_Targets":
        """For the lower end, and for the upper."""
        return _Targets(*(part if part is None else part.repeat(2, axis=0) for part in self))


class _Profiler:
    def __init__(self, fit: Fit, covariance: Covariance, level: float, costs: Floats) -> None:
        self.fit, self.problem, self.covariance, self.costs = fit, fit.problem, covariance, costs
        self.t = quantile(level, covariance.freedom)

    def ends(self, targets: _Targets) -> Floats:
        """By target and end. Each is pushed out until the deviance has risen by its allowance."""
        targets = targets.twice()
        at, sign = (targets.views, targets.places), np.resize([-1.0, 1.0], len(targets.views))
        value, error = self.fit.values[at], self.covariance.errors[at]
        fitted, design, is_pushed = self._layout(targets)
        tangent, slack = self._tangents(targets, is_pushed)
        # An unidentified value has no error to go by.
        is_loose, size = np.isinf(error), np.where(value == 0, 1, np.abs(value))
        deviation = np.where(is_loose, self.covariance.deviations[targets.views], error / slack)
        allowance = (self.t[at] * deviation) ** 2
        bound = np.where(sign < 0, *self.problem.bounds[:, targets.places])
        first = np.where(is_loose, size / 2, self.t[at] * error)
        to_zero = np.where(value * sign < 0, size, np.inf)
        walk = _Walk(first, to_zero, np.abs(bound - value), _OPEN * np.maximum(first, size))
        walk.give_up(~(allowance > 0), np.isnan(allowance))
        path, lowest = (
            _Path(self.fit.values[fitted], tangent * sign[:, None, None]),
            self.costs[fitted].sum(axis=1),
        )

        for done in range(_TRIES):
            if not len(tries := np.flatnonzero(~walk.is_done)):
                break
            starts = path.starts(tries, walk.next[tries], is_careful=done > 1)
            pushed = (value + sign * walk.next)[tries, None, None]
            np.copyto(starts, pushed, where=is_pushed[tries])
            start = self._likeliest(starts, fitted[tries])
            # Where two tries haven't found the end, the valley bends, and steps promise too little.
            tolerance = _PRECISION / 2 if done < 2 else _PRECISION**2
            stopping = Stopping(_STEPS, absolute=tolerance * allowance[tries])
            point = descend(
                self.problem, start, fitted[tries], design, stopping, held=is_pushed[tries]
            )
            # The root of the rise is nearly linear in the distance, and the score gives its slope.
            rise = np.sqrt(np.maximum(point.cost - lowest[tries], 0) / allowance[tries])
            score = np.sum(np.moveaxis(point.descent, 0, -1) * is_pushed[tries], axis=(1, 2))
            slope = -sign[tries] * score / allowance[tries] / rise
            path.add(tries, walk.next[tries], tables_of(point), rise)
            walk.take(tries, np.where(rise < np.inf, rise, np.inf), slope)
        ends = value + sign * walk.result
        # Where the law stops being defined at 0, the walk closes in on that.
        ends[walk.is_at_edge & (np.abs(ends) < 2 * _PRECISION * np.abs(value))] = 0
        return np.where(walk.result >= walk.to_bound, bound, ends).reshape(-1, 2)

    def _layout(self, targets: _Targets) -> tuple[Array, Design, Array]:
        """The views that each target's fit is of, its unknowns, and the cells that are pushed."""
        is_place = targets.places[:, None, None] == np.arange(len(self.problem.parameters))
        if targets.members is None:
            return targets.views[:, None], Design.of_own(self.problem.is_own), is_place
        everyone = np.tile(np.arange(len(self.problem.views)), (len(targets.views), 1))
        return everyone, self.problem.design, is_place & targets.members[:, :, None]

    def _tangents(self, targets: _Targets, is_pushed: Array) -> tuple[Floats, Floats]:
        """How all values follow each target in the linear approximation, and how far it moves for a
        unit of deviance."""
        roots, n_own = self.covariance.inverse_roots, self.covariance.n_own
        roots = roots[:, :n_own] if targets.members is None else roots
        columns = roots[targets.views, :, targets.places]
        slack = lengths_of(columns, axis=1)
        columns = columns / slack[:, None]
        tangents = np.einsum("kr,krp->kp", columns[:, :n_own], roots[targets.views, :n_own])[
            :, None
        ]
        if targets.members is not None:
            is_its_view = targets.views[:, None] == np.arange(len(roots))
            tangents = tangents * is_its_view[..., None]
            tangents += np.einsum("kr,vrp->kvp", columns[:, n_own:], roots[:, n_own:])
        tangents /= slack[:, None, None]
        return np.where(np.isfinite(tangents), tangents, 0), slack

    def _likeliest(self, starts: Floats, views: Array) -> Floats:
        """Of the ways to start each fit, which are along the first axis."""
        if len(starts) == 1:
            return np.asarray(starts[0])
        starts = np.clip(starts, *self.problem.bounds)
        stack = np.moveaxis(starts.reshape(-1, *starts.shape[2:]), -1, 0)
        costs = Likelihood(self.problem, np.tile(views, (len(starts), 1))).costs(stack)
        best = costs.sum(axis=1).reshape(len(starts), -1).argmin(axis=0)
        return np.asarray(starts[best, np.arange(len(views))])


class _Path:
    """The fits along each profile so far, from which the next ones start."""

    def __init__(self, best: Floats, tangents: Floats) -> None:
        self.best, self.inside, self.last = best, best.copy(), best.copy()
        self.inside_slopes, self.last_slopes = tangents, tangents.copy()
        self.inside_at, self.last_at = np.zeros((2, len(best), 1, 1))

    def starts(self, tries: Array, distances: Floats, is_careful: bool) -> Floats:
        """The last fit, continued along its secant.

        Where a profile bends, that may leave the law undefined, or lie in another valley. So a
        careful try also offers the last fit inside the interval: as it is, and along two secants.
        """
        distances = distances[:, None, None]
        starts = [self.last[tries] + self.last_slopes[tries] * (distances - self.last_at[tries])]
        if is_careful:
            inside, at = self.inside[tries], self.inside_at[tries]
            from_best = np.where(at > 0, (inside - self.best[tries]) / at, 0)
            slopes = (self.inside_slopes[tries], from_best, 0)
            starts += [inside + slope * (distances - at) for slope in slopes]
        return np.array(starts)

    def add(self, tries: Array, distances: Floats, tables: Floats, rises: Floats) -> None:
        for known, slopes, at, is_kept in (
            (self.last, self.last_slopes, self.last_at, rises < np.inf),
            (self.inside, self.inside_slopes, self.inside_at, rises < 1),
        ):
            kept, distance = tries[is_kept], distances[is_kept, None, None]
            secants = (tables[is_kept] - known[kept]) / (distance - at[kept])
            slopes[kept] = np.where(np.isfinite(secants), secants, 0)
            known[kept], at[kept] = tables[is_kept], distance


class _Walk:
    """Seeks, for many values at once, the distance at which a *rise* reaches 1.

    It takes Newton's steps, and bisects where those leave the bracket. A try at which the law is
    undefined may only have had a poor start. So it is repeated from each nearer fit, and ends the
    interval only if it fails from right beside it.
    """

    def __init__(self, first: Floats, to_zero: Floats, to_bound: Floats, farthest: Floats) -> None:
        self.to_zero, self.to_bound, self.farthest = to_zero, to_bound, farthest
        self.next = np.minimum(first, np.minimum(to_bound, _TOWARD_ZERO * to_zero))
        self.near, self.near_rise = np.zeros((2, len(first)))  # the farthest try inside
        self.far, self.far_rise = np.full((2, len(first)), np.inf)  # the nearest one outside
        self.result, self.is_done = self.next.copy(), ~(self.next > 0)
        self.is_at_edge = np.zeros(len(first), bool)

    def give_up(self, marks: Array, is_unknown: Array) -> None:
        self.is_done |= marks
        self.result[is_unknown] = np.nan

    def take(self, tries: Array, rise: Floats, slope: Floats) -> None:
        here, is_inside = self.next[tries], rise < 1
        near = np.where(is_inside, here, self.near[tries])
        near_rise = np.where(is_inside, rise, self.near_rise[tries])
        far = np.where(is_inside, np.where(here < self.far[tries], self.far[tries], np.inf), here)
        far_rise = np.where(is_inside, self.far_rise[tries], rise)
        is_repeated = is_inside & np.isfinite(far) & np.isinf(far_rise)
        is_closed = (far - near < _PRECISION * near) & ~is_repeated
        # A jump in the rise means that the fit beyond it got stuck. It gets a nearer start.
        is_steep = (near_rise < 1 - _NEWTON) & (far_rise > 1 + _NEWTON)
        has_jumped = is_closed & np.isfinite(far_rise) & is_steep
        far[has_jumped] = np.inf

        newton = np.where((slope > 0) & (rise < np.inf), here + (1 - rise) / slope, np.nan)
        ceiling = np.where(np.isinf(far), _LONGEST_STRIDE * near, far)
        middle = np.where(near > 0, (near + far) / 2, far / _LONGEST_STRIDE)
        following = np.where(np.isinf(far), ceiling, middle)
        following = np.where((near < newton) & (newton < ceiling), newton, following)
        following = np.where(is_repeated, far, following)
        # Beyond 0 there may be another valley, so the walk mustn't leap the ridge before it.
        to_zero = self.to_zero[tries]
        cautious = np.minimum(following, near + _TOWARD_ZERO * (to_zero - near))
        following = np.where(near < (1 - _NEAR_ZERO) * to_zero, cautious, following)

        is_found = (np.abs(newton - here) < _NEWTON * here) & (np.abs(rise - 1) < _NEWTON)
        is_open = (near >= self.to_bound[tries]) | (near >= self.farthest[tries])
        guess = np.where(is_found, newton, np.where(np.isinf(far), near, following))
        self.near[tries], self.near_rise[tries] = near, near_rise
        self.far[tries], self.far_rise[tries] = far, far_rise
        self.is_at_edge[tries] = is_closed & np.isinf(far_rise)
        self.is_done[tries] = is_found | is_open | (is_closed & ~has_jumped)
        self.next[tries] = np.minimum(following, self.to_bound[tries])
        self.result[tries] = np.where(is_open, np.inf, guess)
