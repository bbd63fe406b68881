"""The one optimiser, on problems whose minima are known."""

import numpy as np
import pytest

from manyview.estimation.optimiser import COLD, Expansion, Moves, Stopping, optimise
from manyview.model.problem import Design

BOTH = Design.of_own(np.ones(2, bool))
STARTS = np.array([[-1.2, 1], [3, -2], [0, 0]]).T[..., None]


def rosenbrock(values, problems):
    """Its minimum is at (1, 1), at the end of a narrow valley that bends."""
    x, y = values
    residuals = np.array([10 * (x**2 - y), 1 - x])
    jacobian = [[-20 * x, 1 + 0 * x], [10 + 0 * x, 0 * x]]
    return Expansion(np.sum(residuals**2, axis=0), np.array([*jacobian, residuals]))


def test_each_problem_of_a_batch_reaches_the_minimum():
    best = optimise(rosenbrock, STARTS, Moves(BOTH, damping=COLD), Stopping(200, absolute=1e-24))
    assert best.values == pytest.approx(np.ones((2, 3, 1)))


def test_a_value_stops_on_its_limit_and_the_other_goes_on():
    limits = np.array([[-np.inf, -np.inf], [0.5, np.inf]])[..., None, None]
    starts = np.minimum(STARTS, limits[1])
    best = optimise(rosenbrock, starts, Moves(BOTH, limits), Stopping(200, 1e-15))
    assert pytest.approx(np.tile([0.5, 0.25], (3, 1))) == best.values[..., 0].T


def test_a_problem_that_is_undefined_at_its_start_stays_there_and_spoils_no_other():
    def partly_defined(values, problems):
        costs, factors = rosenbrock(values, problems)
        return Expansion(np.where(values[0] > 2, np.inf, costs), factors)

    best = optimise(partly_defined, STARTS, Moves(BOTH), Stopping(200, absolute=1e-24))
    assert pytest.approx(np.array([[1, 1], [3, -2], [1, 1]])) == best.values[..., 0].T
