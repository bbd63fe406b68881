"""What a law misses of a view's true curve. See docs/statistics.md.

No short law is exact on real data. Its *discrepancy* is a smooth random curve: a sum of one
Matérn-3/2 process for each input. Each process is known through its values at a few knots, which
are evenly spaced over the view's range. So it adds a few linear terms to the law.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from manyview.core.views import Floats

# Stored models depend on these. On real data, lengths from a quarter to the whole range did alike.
_LENGTH = 0.5  # of a view's range
_KNOTS_OF_ONE, _KNOTS_OF_SEVERAL = 8, 5  # for each input


@dataclass(frozen=True)
class Discrepancy:
    """Of one view, as its rows show it. It is measured in units of a row's noise.

    `shift` and the columns of `root` are for the law's values and then the terms of the `basis`.
    """

    shift: Sequence[float]  # of the posterior mean, from the law's own fit
    root: Sequence[Sequence[float]]  # R, where RᵀR is the posterior covariance
    size: float  # its standard deviation where no row tells of it
    rise: float  # of the law's curve, from its lowest row to its highest
    unit: float  # the noise of a row is this, times its family's spread, times |curve| ** power
    power: float = 0.0  # by which error bars grow with the curve

    @classmethod
    def from_dict(cls, content: Any) -> "Discrepancy":
        shift = [*map(float, content["shift"])]
        root = [[float(row[column]) for column in range(len(shift))] for row in content["root"]]
        sizes = (float(content[name]) for name in ("size", "rise", "unit", "power"))
        return cls(shift, root, *sizes)


def n_terms(n_inputs: int) -> int:
    return _KNOTS_OF_ONE if n_inputs == 1 else _KNOTS_OF_SEVERAL * n_inputs


def basis(shares: Floats) -> Floats:
    """By term and row, for rows at these shares of each input's range.

    With independent standard normal coefficients, the terms give the part of the process that its
    knots determine. Their squares sum to nearly 1 within the range, and fall to 0 far from it.
    """
    n_inputs = shares.shape[1]
    knots, whitening = _knots(n_terms(n_inputs) // n_inputs)
    terms = [whitening @ _correlation(knots[:, None] - column) for column in shares.T]
    return np.asarray(np.vstack(terms) / np.sqrt(n_inputs))


@cache
def _knots(count: int) -> tuple[Floats, Floats]:
    knots = np.linspace(0, 1, count)
    return knots, np.linalg.inv(np.linalg.cholesky(_correlation(knots[:, None] - knots)))


def _correlation(gaps: Floats) -> Floats:
    distances = np.sqrt(3) * np.abs(gaps) / _LENGTH
    return np.asarray((1 + distances) * np.exp(-distances))
