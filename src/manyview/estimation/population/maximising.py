"""Maximises a marginal likelihood, with as fine a quadrature as changes the answer.

The one optimiser takes the steps: Fisher scoring from afar, and near the top with a curvature that
is learned from the steps (BFGS). Gains are in nats of log-likelihood.
"""

import numpy as np

from manyview.core.views import Array, Floats, evenly
from manyview.estimation.optimiser import Expansion, Moves, Stopping, optimise
from manyview.estimation.population.marginal import (
    Hyperparameters,
    Marginal,
    Modes,
    conditional_modes,
    marginal_at,
    predicted_modes,
)
from manyview.estimation.population.quadrature import N_RULES, rule
from manyview.expression.formula import Formula
from manyview.model.problem import Design, Problem

# What may be left to gain: a fifth of a standard error, and a fiftieth.
_ROUGHLY, _CLOSELY = 2e-2, 2e-4
_SAME_ANSWER = 0.03  # between two rules: a quarter of a standard error
SLACK = 0.01  # for each view, by which a coarse rule's likelihood may belie its score

# These steer only the effort, and were set on benchmarks/population_race.py.
_STEPS = 80
_NEAR = 3.0  # within which the curvature is learned from the steps
_VIEWS_A_NUMBER = 25  # from which the views' scores show the information
_CHEAP, _AFFORDABLE = 6_000, 3_000_000  # nodes times rows
_ALWAYS_AFFORDABLE = 128  # nodes
_SOLVED_ROW = 20  # the cost of a row of a system, in those of a formula
_FEW_SHORT, _MISJUDGED = 0.2, 0.2  # a share of the views, and nats
_RESTARTS, _SAMPLE = 24, 100  # draws for a view that seems stuck, and views that try a finer rule


class _Objective:
    """Minus twice the marginal log-likelihood. It remembers its points, to start modes from."""

    def __init__(self, start: Marginal) -> None:
        self.seen = {start.hyper.vector.tobytes(): start}
        self.best, self.curvature = start, start.information
        self.is_near = False

    def __call__(self, values: Floats, problems: Array) -> Expansion:
        vector, last = values.ravel(), self.best
        if values.tobytes() not in self.seen:
            self.seen[values.tobytes()] = marginal_at(
                last.hyper.at(vector), last.modes, last.fineness
            )
        point = self.at(values)
        if point.log_likelihood == -np.inf:
            return Expansion(
                np.full((1, 1), np.inf), np.zeros((len(vector) + 1, len(vector), 1, 1))
            )
        factors = _as_least_squares(self._curvature_at(point, last), point.gradient)
        if point.log_likelihood > last.log_likelihood - SLACK * len(point.problem.views):
            self.best = point
        return Expansion(np.full((1, 1), -2 * point.log_likelihood), factors[..., None, None])

    def _curvature_at(self, point: Marginal, last: Marginal) -> Floats:
        nearness = _NEAR + SLACK * len(point.problem.views)
        if self.is_near and abs(point.log_likelihood - last.log_likelihood) < 2 * nearness:
            step, change = point.hyper.vector - last.hyper.vector, last.gradient - point.gradient
            if (bend := change @ step) > 0:
                expected = self.curvature @ step
                self.curvature = self.curvature + np.outer(change, change) / bend
                self.curvature -= np.outer(expected, expected) / (expected @ step)
            return self.curvature
        self.is_near = _gain(point.information, point.gradient) < nearness
        self.curvature = _curvature(point) if self.is_near else point.information
        return self.curvature

    def reach(self, values: Floats, problems: Array) -> Floats:
        """A logarithm moves by 1 at most, and a spread keeps its sign."""
        return reach_of(self.at(values).hyper)[:, None, None]

    def at(self, values: Floats) -> Marginal:
        return self.seen[values.tobytes()]


def reach_of(hyper: Hyperparameters) -> Floats:
    problem, design = hyper.problem, hyper.problem.design
    is_bounded = np.array([link.name != "normal" for link in problem.links])[design.moved]
    of_terms = np.where(is_bounded, 1 / np.abs(design.weights).max(axis=1, initial=1e-100), np.inf)
    of_root = 0.9 * hyper.spreads[hyper.entries[0]]
    return np.concatenate(
        [of_terms, of_root, np.ones(len(hyper.vector) - len(of_terms) - len(of_root))]
    )


def _as_least_squares(information: Floats, gradient: Floats) -> Floats:
    """Columns and a residual whose products are these."""
    scaled, sizes = _scaled(information)
    try:
        root = np.linalg.cholesky(scaled)
    except np.linalg.LinAlgError:  # rounding, where the data settle next to nothing
        root = np.eye(len(sizes))
    return np.vstack([root * sizes[:, None], np.linalg.solve(root, gradient / sizes)])


def _scaled(information: Floats) -> tuple[Floats, Floats]:
    """To a unit diagonal, with a ridge for the directions that the data don't settle."""
    sizes = np.sqrt(np.maximum(np.diag(information), 1e-300))
    scaled = information / sizes / sizes[:, None]
    return np.where(np.isfinite(scaled), scaled, 0) + 1e-11 * np.eye(len(sizes)), sizes


def inverse_of(information: Floats) -> Floats:
    scaled, sizes = _scaled(information)
    return np.asarray(np.linalg.inv(scaled) / sizes / sizes[:, None])


def _gain(information: Floats, gradient: Floats) -> float:
    return float(gradient @ inverse_of(information) @ gradient) / 2


def score_test(point: Marginal) -> float:
    """What a step from here promises."""
    return _gain(point.information, point.gradient)


def _has_many_views(point: Marginal) -> bool:
    return len(point.problem.views) >= _VIEWS_A_NUMBER * len(point.gradient)


def _curvature(point: Marginal) -> Floats:
    """Many views' scores also show how the spreads and the noise offset each other."""
    if not _has_many_views(point):
        return point.information
    seen = point.scores @ point.scores.T
    return np.asarray(seen + np.diag(np.maximum(np.diag(point.information) / 2 - np.diag(seen), 0)))


def _maximised(start: Marginal, tolerance: float, steps: int = _STEPS) -> Marginal:
    if start.log_likelihood == -np.inf:
        return start
    objective, vector = _Objective(start), start.hyper.vector
    moves = Moves(Design.of_own(np.ones(len(vector), bool)), reach=objective.reach)
    stopping = Stopping(steps, absolute=2 * tolerance, blur=2 * SLACK * len(start.problem.views))
    return objective.at(optimise(objective, vector[:, None, None], moves, stopping).values)


def roughly_fitted(
    hyper: Hyperparameters, near: Modes | None, fineness: int = 0, steps: int = _STEPS
) -> Marginal:
    """With a cheap rule, which is no coarser than `fineness` if that can be afforded."""
    problem = hyper.problem
    affordable = [rule for rule in range(fineness + 1) if _is_affordable(problem, rule)]
    fineness = max([int(_cells(problem, 1) <= _CHEAP), *affordable])
    return _maximised(marginal_at(hyper, near, fineness), _roughly(problem), steps)


def with_fair_rule(point: Marginal) -> Marginal:
    """Views of fewer rows than effects have skewed posteriors, which a coarse rule misjudges."""
    problem = point.problem
    if np.mean(problem.rows.lengths < len(problem.random)) < _FEW_SHORT:
        return point
    while point.fineness + 1 < N_RULES and _cells(problem, point.fineness + 1) <= _AFFORDABLE / 50:
        finer = _with_finer_rule(point)
        if not _MISJUDGED < abs(finer.log_likelihood - point.log_likelihood) < np.inf:
            break
        point = _maximised(finer, _ROUGHLY)
    return point


def finely_fitted(point: Marginal) -> Marginal:
    problem = point.problem
    if not len(problem.random):
        return _maximised(point, 1e-10)
    while point.fineness + 1 < N_RULES and _is_affordable(problem, point.fineness + 1):
        if point.fineness and _sample_agrees(point):
            break
        finer = _with_finer_rule(point)
        if finer.log_likelihood == -np.inf:
            break
        shift, change = finer.gradient - point.gradient, finer.log_likelihood - point.log_likelihood
        point = finer
        if _is_same_answer(point, shift, change):
            break
        point = _maximised(point, _roughly(problem))
    return _maximised(point, _ROUGHLY if _has_many_views(point) else _CLOSELY)


def _with_finer_rule(point: Marginal) -> Marginal:
    return marginal_at(point.hyper, point.modes, point.fineness + 1, are_modes=True)


def _cells(problem: Problem, fineness: int) -> int:
    return len(rule(len(problem.random), fineness).nodes) * len(problem.rows.whole)


def _is_affordable(problem: Problem, fineness: int) -> bool:
    """The more views, the more a rule's bias counts, so they never get a very coarse one."""
    n_nodes = len(rule(len(problem.random), fineness).nodes)
    cost = _cells(problem, fineness) * (1 if isinstance(problem.law, Formula) else _SOLVED_ROW)
    return fineness <= 1 or n_nodes <= _ALWAYS_AFFORDABLE or cost <= _AFFORDABLE


def _roughly(problem: Problem) -> float:
    """With many views, a coarse rule's own error is far more than `_ROUGHLY`."""
    return max(_ROUGHLY, _CLOSELY * len(problem.views))


def _is_same_answer(point: Marginal, shift: Floats, change: float) -> bool:
    """After this shift of the score, and this change of the log-likelihood."""
    is_level = abs(change) < 0.1 + SLACK / 10 * len(point.problem.views)
    return is_level and _gain(_curvature(point), shift) < _SAME_ANSWER


def _sample_agrees(point: Marginal) -> bool:
    """Of many views, a sample shows whether the next rule would change the answer."""
    hyper, n_views = point.hyper, len(point.problem.views)
    if n_views < 4 * _SAMPLE:
        return False
    picks = np.array(evenly(n_views, _SAMPLE))
    sample = Hyperparameters(point.problem.of_views(picks), hyper.coefficients, hyper.root)
    coarse = marginal_at(sample, point.modes.of_views(picks), point.fineness, are_modes=True)
    fine, share = _with_finer_rule(coarse), _SAMPLE / n_views
    change = fine.log_likelihood - coarse.log_likelihood
    return _is_same_answer(point, (fine.gradient - coarse.gradient) / share, change / share)


def with_better_modes(point: Marginal) -> Marginal:
    """Views that fit far worse than the others start once more."""
    lengths, costs = point.problem.rows.lengths, point.modes.costs
    usual = np.median(costs / lengths) * lengths
    poor = np.flatnonzero(costs > usual + 6 + 4 * np.sqrt(lengths))  # χ² at about 0.1%
    near = restarted(point.hyper, point.modes, poor)
    return roughly_fitted(point.hyper, near, point.fineness) if near else point


def restarted(hyper: Hyperparameters, modes: Modes, views: Array) -> Modes | None:
    """With higher modes for these views, if the best of some draws leads to any."""
    if not len(hyper.root) or not len(views):
        return None
    draws = 1.5 * np.random.default_rng(0).normal(size=(len(hyper.root), _RESTARTS))
    tried = conditional_modes(hyper, np.tile(draws, len(views)), views.repeat(_RESTARTS), steps=0)
    best = tried.costs.reshape(len(views), _RESTARTS).argmin(axis=1)
    found = conditional_modes(hyper, draws[:, best], views)
    wins = found.costs < modes.costs[views] - 1
    better = Modes(*(part.copy() for part in modes))
    for ours, theirs in zip(better, found, strict=True):
        ours[..., views[wins]] = theirs[..., wins]
    return better if wins.any() else None


def observed_information(point: Marginal) -> Floats:
    """Minus the Hessian: from differences of the score, or with many views from their scores."""
    if _has_many_views(point):
        return _curvature(point)
    hyper = point.hyper
    fineness = int(np.clip(point.fineness - 1, 1, 2))  # the finest rule has only confirmed this one
    steps = 0.05 / np.sqrt(np.maximum(np.diag(point.information), 1e-100))  # in standard errors
    steps = np.minimum(steps, reach_of(hyper) / 20)
    base, *gradients = (
        marginal_at(moved, predicted_modes(moved, point.modes), fineness, are_modes=True).gradient
        for moved in (hyper, *map(hyper.at, hyper.vector + np.diag(steps)))
    )
    slopes = (base - np.array(gradients)) / steps[:, None]
    return np.asarray((slopes + slopes.T) / 2)
