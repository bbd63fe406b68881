"""The one optimiser: Levenberg-Marquardt, on many independent problems at once.

An objective describes itself near a point as a linear least-squares problem. For a likelihood, that
makes each step one of Fisher scoring. The optimiser knows nothing of laws, families or priors.

A step is taken if it lowers the cost, and the damping then falls. Otherwise the damping rises so
far that the next step is about half as long. Values are by value, problem and view.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.model.problem import Design
from manyview.stats.block_arrow import BlockArrow

COLD = 1e-3  # the first damping from a random start, as Marquardt (1963) has it but for a factor
_STRIDE, _CAUTIOUS_STRIDE = 10.0, 2.0  # factors by which the damping changes
_TRUSTED = 0.75  # of the promised gain, from which the full stride is taken (Moré, 1978)
_LOOSENED = 1e-5  # of the first damping, at which a fit must still look finished
_LINEAR_DAMPING = 1e-11  # with less, two alike terms would grow huge and cancel
_LONGEST_LOG_STEP = 5.0  # a longer one is taken as it is, and may change the value's sign
_PATIENCE, _CRAWL = 30, 1e-8  # steps, and the share of the cost that they must gain
_BLUR = 1e-9  # of the cost. Where terms cancel, rounding can hide a gain of this size.


class Expansion(NamedTuple):
    """Near a point, cost(step) = costs - |residuals|² + |residuals - Jacobian · step|²."""

    costs: Floats  # by problem and view, and infinite where undefined
    factors: Floats  # the Jacobian's columns and then the residuals, as `BlockArrow` takes them


# From values, and the numbers of the problems that they belong to.
Objective = Callable[[Floats, Array], Expansion]


@dataclass(frozen=True)
class Stopping:
    """A fit is finished once a step promises less than `relative` · cost + `absolute`.

    The former is the square of the relative offset of Bates and Watts (1981), which R's nls uses.
    """

    steps: int
    relative: float = 0.0
    absolute: float | Floats = 0.0  # for all problems, or for each
    blur: float = 0.0  # by how much an approximate cost may belie its gradient


@dataclass(frozen=True)
class Moves:
    """How the values may change."""

    design: Design
    limits: Floats | None = None  # the lowest and the highest values. If equal, they hold one.
    damping: float = 0.0  # at first
    linear: Array | None = None  # marks the values that the residuals are linear in, all at once
    steep: Array | None = None  # marks those that move by factors
    reach: Callable[[Floats, Array], Floats] | None = None  # the longest step from these values


class Point(NamedTuple):
    values: Floats
    costs: Floats
    factors: Floats

    @property
    def cost(self) -> Floats:
        """By problem."""
        return np.asarray(self.costs.sum(axis=1))

    @property
    def descent(self) -> Floats:
        """Minus half the gradient."""
        return np.asarray(np.einsum("crbv,rbv->cbv", self.factors[:-1], self.factors[-1]))

    def of(self, problems: Array) -> "Point":
        """Some problems, in rising order."""
        if len(problems) == len(self.costs):
            return self
        return Point._make(part.take(problems, axis=-2) for part in self)

    def updated(self, problems: Array, other: "Point", is_taken: Array) -> "Point":
        """Where `is_taken`, with the other's entries, which are for these problems."""
        taken = is_taken.nonzero()[0]
        if len(taken) == len(self.costs):
            return other
        for ours, theirs in zip(self, other.of(taken), strict=True):
            ours[..., problems[taken], :] = theirs
        return self


@np.errstate(all="ignore")  # trial values overflow as a matter of course, and are then passed over
def optimise(objective: Objective, start: Floats, moves: Moves, stopping: Stopping) -> Point:
    """The lowest point that each problem reaches from its start."""
    everyone = np.arange(start.shape[1])
    descent = _Descent(objective, moves, start.shape)
    best = descent.point(start.copy(), everyone)
    damping = np.full(len(everyone), moves.damping)
    best = descent.with_linear_solved(best, everyone, damping, damping > 0)
    absolute, earlier = stopping.absolute + np.zeros(len(everyone)), best.cost
    may_loosen = damping > 0
    active = np.flatnonzero(np.isfinite(earlier))

    for turn in range(1, stopping.steps + 1 if len(active) else 0):
        here = best.of(active)
        cost = here.cost
        step, promised, length = descent.step(here, active, damping[active])
        goes_on = promised > stopping.relative * np.abs(cost) + absolute[active]
        if not turn % _PATIENCE:  # a value may be on its way to infinity
            goes_on &= earlier[active] - cost > _CRAWL * np.abs(cost)
            earlier[active] = cost
        moving, waiting = active, active[:0]
        if not goes_on.all():
            # In a narrow valley, a step may promise little only because it is damped.
            flat, loosened = active[~goes_on], _LOOSENED * moves.damping
            is_damped = (damping[flat] > loosened) & (damping[flat] <= moves.damping)
            waiting = flat[may_loosen[flat] & is_damped]
            damping[waiting], may_loosen[waiting] = loosened, False
            kept = goes_on.nonzero()[0]
            moving, here, step = active[kept], here.of(kept), step.take(kept, axis=1)
            cost, promised, length = cost[kept], promised[kept], length[kept]
            active = np.sort(np.concatenate([moving, waiting]))
        if not len(active):
            break
        if not len(moving):
            continue

        trial = descent.point(descent.moved(here.values, step, moving), moving)
        falls_short = ~(cost - trial.cost > promised / 2)
        trial = descent.with_linear_solved(trial, moving, damping[moving], falls_short)
        gain = _gain(here, trial, stopping.blur)
        is_better = gain > 0
        best = best.updated(moving, trial, is_better)
        lowered = damping[moving] / np.where(gain > _TRUSTED * promised, _STRIDE, _CAUTIOUS_STRIDE)
        # Damping as large as the curvature along a step halves it.
        raised = np.fmax(damping[moving] * _STRIDE, promised / length)
        damping[moving] = np.where(is_better, lowered, raised)
    return best


def _gain(here: Point, trial: Point, blur: float) -> Floats:
    """By how much the cost has fallen. A change too small to trust is taken from the gradients.

    That is the trapezoidal rule along the step, as in the line search of Hager and Zhang (2005).
    """
    cost = here.cost
    gain = cost - trial.cost
    is_blurred = np.abs(gain) < _BLUR * np.abs(cost) + blur
    if not is_blurred.any():
        return gain
    along = (here.descent + trial.descent) * (trial.values - here.values)
    return np.where(is_blurred, along.sum(axis=(0, 2)), gain)


class _Descent:
    """Takes the steps that `Moves` allow."""

    def __init__(self, objective: Objective, moves: Moves, shape: tuple[int, ...]) -> None:
        self.objective, self.moves, design = objective, moves, moves.design
        self.limits = None if moves.limits is None else np.broadcast_to(moves.limits, (2, *shape))
        is_linear = np.zeros(shape[0], bool) if moves.linear is None else moves.linear
        self.most_damping = np.where(is_linear, _LINEAR_DAMPING, np.inf)[:, None, None]
        is_moved = is_linear[design.moved]
        self.linear_design = Design(
            design.own[is_linear[design.own]], design.moved[is_moved], design.weights[is_moved]
        )
        self.has_linear = len(self.linear_design.own) + len(self.linear_design.moved) > 0
        self.steep = () if moves.steep is None else np.flatnonzero(moves.steep)

    def point(self, values: Floats, problems: Array) -> Point:
        return Point(values, *self.objective(values, problems))

    def step(self, here: Point, problems: Array, damping: Floats) -> tuple[Floats, Floats, Floats]:
        """As `BlockArrow.solution`. A value that would run away is braked alone."""
        design, movable = self.moves.design, self._movable(here, problems)
        by_value = np.minimum(damping[:, None], self.most_damping)
        brakes = by_value if damping.any() else None
        step, promised, length = BlockArrow(here.factors, design, brakes, movable).solution()
        if self.moves.reach is None:
            return step, promised, length
        reach = self.moves.reach(here.values, problems)
        excess = np.abs(step) / reach - 1
        if (excess > 0).any():
            brakes = by_value + np.maximum(excess, 0)
            step, promised, length = BlockArrow(here.factors, design, brakes, movable).solution()
            step /= np.maximum(np.max(np.abs(step) / reach, axis=(0, 2)), 1)[:, None]
        return step, promised, length

    def moved(self, values: Floats, step: Floats, problems: Array) -> Floats:
        for place in self.steep:
            share = step[place] / values[place]
            by_factor = values[place] * np.expm1(share)
            step[place] = np.where(np.abs(share) < _LONGEST_LOG_STEP, by_factor, step[place])
        return self._within_limits(values + step, problems)

    def with_linear_solved(
        self, point: Point, problems: Array, damping: Floats, is_wanted: Array
    ) -> Point:
        """Variable projection (Golub and Pereyra, 1973), which follows a valley that bends."""
        wanted = is_wanted.nonzero()[0]
        if not self.has_linear or not len(wanted):
            return point
        here, theirs = point.of(wanted), problems[wanted]
        brakes = np.minimum(damping[wanted, None], self.most_damping)
        arrow = BlockArrow(here.factors, self.linear_design, brakes, self._movable(here, theirs))
        solved = self.point(self._within_limits(here.values + arrow.solution()[0], theirs), theirs)
        return point.updated(wanted, solved, solved.cost < here.cost)

    def _within_limits(self, values: Floats, problems: Array) -> Floats:
        if self.limits is None:
            return values
        low, high = self.limits[:, :, problems]
        return np.asarray(np.minimum(np.maximum(values, low), high))

    def _movable(self, here: Point, problems: Array) -> Array | None:
        """Not the values that lie on a limit which the cost pushes them past."""
        if self.limits is None:
            return None
        is_lowest, is_highest = here.values == self.limits[:, :, problems]
        if not (is_lowest ^ is_highest).any():
            return ~is_lowest
        push, design = here.descent, self.moves.design
        if len(design.moved):  # a coefficient feels the push of all its views
            totals = np.einsum("kbv,kv->kb", push[design.moved], design.weights)
            push[design.moved] = 0
            np.add.at(push, design.moved, totals[..., None] * design.weights[:, None])
        return ~np.where(push > 0, is_highest, is_lowest)
