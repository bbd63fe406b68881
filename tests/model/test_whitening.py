"""Whitening in linear time, against the covariance matrices written out in full."""

import numpy as np
import pytest

from manyview.core.views import View
from manyview.model.covariance.series import Axis, Series
from manyview.model.covariance.structures import Setting, Structure, markov_of
from manyview.model.parser import parse
from manyview.model.rows import Rows

T = np.array([0.5, 1, 1, 1, 2.5, 3, 3, 7])
CURVE, STEPS = 10 * T / (2 + T), (T - T[0]) / np.ptp(T) * 4  # between five distinct places
IS_NEW = np.diff(T, prepend=-1) > 0


def running_sum(variances):
    sums = np.cumsum(variances * IS_NEW * IS_NEW.sum() / (variances @ IS_NEW))
    return np.minimum.outer(sums, sums)


@pytest.mark.parametrize(
    ("structure", "further"),
    [
        (Structure(), np.zeros((8, 8))),
        (Structure("replicates", 3), 3.0 * np.equal.outer(T, T)),
        (Structure("serial", 5, 1.5), 5 * np.exp(-np.abs(np.subtract.outer(STEPS, STEPS)) / 1.5)),
        (Structure("cumulative", 20, 0), 20 * running_sum(np.ones(8))),
    ],
)
def test_a_structure_is_the_matrix_that_it_stands_for_in_each_of_two_views(structure, further):
    rows = Rows.of([View(name, T[:, None], CURVE) for name in "ab"])
    series = Series.along(Axis(), rows, parse("X"))
    factor = markov_of([structure], Setting(series, np.tile(CURVE, 2), np.ones(16))).factorised()
    covariance = np.kron(np.eye(2), np.eye(8) + further)
    covariance /= np.diag(covariance).mean()
    whitened = factor.whitened(np.eye(16))
    assert whitened @ whitened.T == pytest.approx(np.linalg.inv(covariance), abs=1e-9)
    assert 2 * np.log(factor.deviations).sum() == pytest.approx(np.linalg.slogdet(covariance)[1])
