"""Turns errors that depend on each other into independent ones of variance 1.

Least squares on whitened residuals and a whitened Jacobian is *generalised* least squares. Columns
have the rows last.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from manyview.core.views import Array, Floats


class Whitening(Protocol):
    @property
    def log_determinant(self) -> float:
        """Of the covariance."""

    def of_rows(self, rows: Array) -> "Whitening":
        """For these rows, which are those of whole views."""

    def whitened(self, columns: Floats) -> Floats:
        """By column and row."""


class Markov(NamedTuple):
    """Errors e = u + noise, where u[i] = carry[i] · u[i - 1] + innovation.

    The last two fields are variances. A series starts where `carry` is 0, so that any number of
    series, and of models for them, can follow each other in one array.
    """

    carry: Floats
    innovation: Floats
    noise: Floats

    def factorised(self) -> "Bidiagonal":
        """The differences e[i] - carry[i] · e[i - 1] have a tridiagonal covariance."""
        from scipy.linalg.lapack import dpttrf  # here, since outside engines' envs have no SciPy

        carry, innovation, noise = (part.ravel() for part in self)
        carried = carry[1:] * noise[:-1]
        diagonal = innovation + noise
        diagonal[1:] += carry[1:] * carried
        variances, multipliers, _ = dpttrf(diagonal, -carried, True, True)
        return Bidiagonal(carry, np.append(0, multipliers), np.sqrt(variances))


class Bidiagonal(NamedTuple):
    """The Cholesky factor of those differences, with which whitening takes linear time."""

    carry: Floats
    multipliers: Floats  # of the row before
    deviations: Floats  # of each error, given all before it

    def whitened(self, columns: Floats) -> Floats:
        from scipy.linalg.lapack import dtbtrs

        differences = columns.copy()
        differences[:, 1:] -= self.carry[1:] * columns[:, :-1]
        band = np.ones((len(self.carry), 2))
        band[:-1, 1] = self.multipliers[1:]
        solved, _ = dtbtrs(band.T, differences.T, uplo="L", diag="U", overwrite_b=True)
        return np.asarray(solved.T / self.deviations)


@dataclass(frozen=True)
class AlongSeries:
    """A `Whitening` for rows that stand in any order within their views."""

    shifts: Array  # from each place in the series' order to the row that stands there
    factor: Bidiagonal

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(self.factor.deviations).sum())

    def of_rows(self, rows: Array) -> "AlongSeries":
        return AlongSeries(self.shifts[rows], Bidiagonal(*(part[rows] for part in self.factor)))

    def whitened(self, columns: Floats) -> Floats:
        order, whitened = np.arange(len(self.shifts)) + self.shifts, np.empty(columns.shape)
        whitened[:, order] = self.factor.whitened(columns[:, order])
        return whitened


@dataclass(frozen=True)
class ByMatrix:
    """A `Whitening` for a single view, or for that view several times over."""

    cholesky: Floats  # the lower factor of its rows' correlations

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(np.diag(self.cholesky)).sum())

    def of_rows(self, rows: Array) -> "ByMatrix":
        return self

    def whitened(self, columns: Floats) -> Floats:
        from scipy.linalg import solve_triangular

        each = columns.reshape(-1, len(self.cholesky)).T
        solved = solve_triangular(self.cholesky, each, lower=True, check_finite=False)
        return np.asarray(solved.T.reshape(columns.shape))
