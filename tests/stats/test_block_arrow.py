"""The block-arrow elimination, against NumPy on the whole matrix."""

import numpy as np
import pytest

from manyview.core.views import View
from manyview.model.problem import Design
from manyview.model.rows import Rows
from manyview.stats.block_arrow import BlockArrow, from_products, reduced

LENGTHS = np.array([7, 12, 5, 9])
# Values 0 and 2 are each view's own. Value 1 has a coefficient for each of two levels.
DESIGN = Design(np.array([0, 2]), np.array([1, 1]), np.array([[1.0, 1, 0, 0], [0, 0, 1, 1]]))
ROWS = Rows.of([View(str(n), np.zeros((n, 1)), np.zeros(n)) for n in LENGTHS])
VIEW = ROWS.by_row(np.arange(len(LENGTHS)))


def drawn(seed):
    """Three columns of unlike sizes, and the residuals."""
    return np.random.default_rng(seed).normal(size=(4, len(VIEW))) * [[1], [1e6], [1e-5], [1]]


def whole_jacobian(columns):
    own = [columns[place] * (view == VIEW) for view in range(4) for place in DESIGN.own]
    return np.transpose([*own, *(columns[1] * DESIGN.weights[:, VIEW])])


def arrow_of(columns):
    return BlockArrow(reduced(columns.copy(), ROWS)[:, :, None], DESIGN)


@pytest.mark.parametrize("seed", range(3))
def test_step_determinant_and_covariance_are_those_of_the_whole_matrix(seed):
    columns = drawn(seed)
    jacobian, arrow = whole_jacobian(columns), arrow_of(columns)
    q, r = np.linalg.qr(jacobian)
    expected = np.linalg.solve(r, q.T @ columns[-1])
    step, gain, _ = arrow.solution()
    assert step[DESIGN.own, 0].T.ravel() == pytest.approx(expected[:8])
    assert step[1, 0] == pytest.approx(expected[8:].repeat(2))
    assert gain[0] == pytest.approx(np.sum((jacobian @ expected) ** 2))
    assert arrow.squares[0] == pytest.approx(ROWS.by_view((columns[-1] - jacobian @ expected) ** 2))
    assert arrow.log_determinant[0] == pytest.approx(2 * np.log(np.abs(np.diag(r))).sum())
    root, covariance = arrow.shared_root[..., 0], np.linalg.inv(r) @ np.linalg.inv(r).T
    assert root.T @ root == pytest.approx(covariance[8:, 8:], rel=1e-9, abs=1e-25)


def test_values_that_make_up_for_each_other_are_unidentified_in_that_view_alone():
    columns = drawn(0)
    columns[2, VIEW == 1] = 3 * columns[0, VIEW == 1]
    assert np.argwhere(arrow_of(columns).unidentified[:, 0]).tolist() == [[0, 1], [2, 1]]


def test_products_give_the_step_that_the_rows_give():
    columns = drawn(1)
    factors = from_products(ROWS.by_view(columns[:, None] * columns))
    from_sums = BlockArrow(factors[:, :, None], DESIGN).solution()[0]
    assert from_sums == pytest.approx(arrow_of(columns).solution()[0])
