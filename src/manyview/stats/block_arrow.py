"""Linear least squares in which each view has unknowns of its own, and all views share some.

The information matrix of such a problem is a block for each view along the diagonal, with a border
for the shared coefficients: a block arrow. Each view's own unknowns are eliminated first, so time
and memory are linear in the views. This is the only elimination. Every step of a fit, determinant,
covariance and leverage comes from it.

The matrix itself is never formed, since that would square its condition number. The columns of
the Jacobian are made orthogonal by modified Gram-Schmidt, which is as accurate as Householder's QR
if the residuals are treated as one more column (Björck, 1967).

Arrays have the small axes first, and then one for independent problems and one for their views.
NumPy then works along the long axes.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.model.problem import Design
from manyview.model.rows import Rows

# A column of length 1 of which less than 1e-12 is left depends on the others, but for rounding.
_DEPENDENT = 1e-24
_FIRM = 1e-18  # and with 1e-9 left, it stays independent under any weights
_ROUNDED_PRODUCT = 1e-15  # likewise, for a column of which only products are known
_INVOLVED = 1e-3  # the part of an unknown in a flat direction, from which it is unidentified


class _Triangle(NamedTuple):
    """Columns = orthogonal columns · (identity + multipliers), by pivot and column."""

    pivots: Floats  # the squared lengths of the orthogonal columns, or 0 for a dependent one
    multipliers: Floats

    def solved(self, right: Floats) -> Floats:
        """By back substitution, for each right side along the second axis."""
        solution = right.copy()
        for place in range(len(right) - 1, 0, -1):
            solution[:place] -= self.multipliers[:place, place, None] * solution[place]
        return solution

    def inverse(self) -> Floats:
        count, *stack = self.pivots.shape
        identity = np.eye(count).reshape(count, count, *[1] * len(stack))
        return self.solved(identity + np.zeros(stack))

    def root(self) -> Floats:
        """R, where RᵀR inverts the products of the columns, but for the dependent ones."""
        lengths = np.sqrt(np.where(self.pivots > 0, self.pivots, np.inf))
        return np.asarray(self.inverse().swapaxes(0, 1) / lengths[:, None])

    def information_root(self) -> Floats:
        """R, where RᵀR has those products themselves."""
        count, *stack = self.pivots.shape
        identity = np.eye(count).reshape(count, count, *[1] * len(stack))
        return np.asarray((identity + self.multipliers[:, :count]) * np.sqrt(self.pivots)[:, None])

    def unidentified(self) -> Array:
        """Marks the unknowns that can change without changing the fit."""
        if self.pivots.all():
            return np.zeros(self.pivots.shape, bool)
        directions = np.abs(self.inverse())
        is_involved = directions > _INVOLVED * directions.max(axis=0)
        return np.any(is_involved & (self.pivots == 0), axis=1)


def _orthogonalised(
    columns: Floats,
    count: int,
    products: Callable[[Floats, Floats], Floats],
    spread: Callable[[Floats], Floats],
    least: float = _DEPENDENT,
) -> _Triangle:
    """Takes each of the first `count` columns out of all later ones, in place.

    `products` multiplies a column with several, and sums over rows. `spread` takes such sums back
    to the shape of a column.
    """
    pivots, multipliers = [], None
    for place in range(count):
        sums = products(columns[place], columns[place:])
        if multipliers is None:
            multipliers = np.zeros((count, *sums.shape))
        is_firm = sums[0] > least
        pivots.append(sums[0] * is_firm)
        if len(sums) > 1:
            shares = np.divide(
                sums[1:], sums[0], out=multipliers[place, place + 1 :], where=is_firm
            )
            columns[place + 1 :] -= spread(shares) * columns[place]
    if multipliers is None:
        nothing = products(columns[-1], columns)[None][:0]
        return _Triangle(nothing[:, 0], nothing)
    return _Triangle(np.array(pivots), multipliers)


def reduced(columns: Floats, rows: Rows) -> Floats:
    """Each view's rows, reduced to as many as there are columns, with all products kept.

    It takes columns with the rows last, which it overwrites. It gives the R of their QR
    factorisation, by column and row, with the views last.
    """
    count = len(columns)
    pivots, factors = _orthogonalised(
        columns, count, lambda first, others: rows.by_view(first * others), rows.by_row, least=0
    )
    factors.reshape(count * count, -1)[:: count + 1] = 1
    return np.asarray(factors.swapaxes(0, 1) * np.sqrt(pivots))


def from_products(products: Floats) -> Floats:
    """Factors like those of `reduced`, where only the columns' products are at hand (Cholesky).

    The products are by column, column and any further axes. Their upper triangle counts. If only
    its first rows are given, the factors have only so many.
    """
    left, factors = products.copy(), np.zeros(products.swapaxes(0, 1).shape)
    for place in range(len(products)):
        pivot = left[place, place]
        is_firm = pivot > _ROUNDED_PRODUCT * products[place, place]
        row = left[place, place:] * _inverse_or_zero(np.sqrt(pivot * is_firm))
        factors[place:, place] = row
        left[place + 1 :, place + 1 :] -= row[1 : len(left) - place, None] * row[1:]
    return factors


class BlockArrow:
    """Minimises |residuals - Jacobian · step|² + Σ damping · (step · length of its column)².

    `factors` has a column for each value and a last one for the residuals, and is by column, row,
    problem and view. `damping` and `movable` are by value, problem and view, or broadcast to that.
    A value that isn't movable stays where it is.
    """

    def __init__(
        self,
        factors: Floats,
        design: Design,
        damping: Floats | None = None,
        movable: Array | None = None,
    ) -> None:
        self.design, self.n_values, self._damping = design, len(factors) - 1, damping
        self._n_own = n_own = len(design.own)
        n_rows, *stack = factors.shape[1:]
        n_brakes = 0 if damping is None else n_own
        jacobian = factors[:-1] if movable is None else factors[:-1] * movable[:, None]

        columns = np.zeros((n_own + len(design.moved) + 1, n_rows + n_brakes, *stack))
        own, shared = columns[:n_own, :n_rows], columns[n_own:-1, :n_rows]
        own[:], columns[-1, :n_rows] = jacobian[design.own], factors[-1]
        self._own_units = _inverse_or_zero(np.abs(own).max(axis=1, initial=0))
        own *= self._own_units[:, None]
        self._shared_units = np.zeros((0, stack[0]))
        if len(design.moved):
            shared[:] = jacobian[design.moved] * design.weights[:, None, None]
            self._shared_units = _inverse_or_zero(lengths_of(shared, axis=(1, 3)))
            shared *= self._shared_units[:, None, :, None]
        if damping is not None:
            places = np.arange(n_own)
            columns[places, n_rows + places] = np.sqrt(damping[design.own])

        self._own = _orthogonalised(columns, n_own, _within_views, lambda sums: sums[:, None])
        self._left = columns[n_own:]  # what no view's own unknowns can make up for

    @cached_property
    def _shared(self) -> tuple[_Triangle, Floats]:
        """Also its orthogonal columns, by column, problem, and the rows of all views."""
        count, _, n_problems, _ = self._left.shape
        brakes = np.zeros((count, n_problems, count - 1))
        if self._damping is not None:
            places = np.arange(count - 1)
            brakes[places, :, places] = np.sqrt(self._damping[self.design.moved].max(axis=2))
        rows = self._left.swapaxes(1, 2).reshape(count, n_problems, -1)
        columns = np.concatenate([rows, brakes], axis=2)
        return _orthogonalised(columns, count - 1, np.vecdot, lambda sums: sums[..., None]), columns

    def solution(self) -> tuple[Floats, Floats, Floats]:
        """The step, by value, problem and view. Then by problem: how far it lowers the sum of
        squares, and its squared length in the units of the damping."""
        own, design = self._own, self.design
        right = own.multipliers[:, -1]
        gain = (own.pivots * right**2).sum(axis=(0, 2))
        step, length = np.zeros((self.n_values, *right.shape[1:])), 0.0
        if len(design.moved):
            shared = self._shared[0]
            gain += (shared.pivots * shared.multipliers[:, -1] ** 2).sum(axis=0)
            coefficients = shared.solved(shared.multipliers[:, -1:])[:, 0]
            border = own.multipliers[:, self._n_own : -1]
            right = right - np.einsum("jkbv,kb->jbv", border, coefficients)
            moves = (coefficients * self._shared_units)[..., None] * design.weights[:, None]
            np.add.at(step, design.moved, moves)
            length = (coefficients**2).sum(axis=0)
        own_step = own.solved(right[:, None])[:, 0]
        step[design.own] = own_step * self._own_units
        return step, gain, length + (own_step**2).sum(axis=(0, 2))

    @property
    def own_log_determinants(self) -> Floats:
        """Of the information on each view's own unknowns, by problem and view."""
        return _log_product(self._own.pivots, self._own_units)

    @property
    def shared_log_determinant(self) -> Floats:
        """Of what is then left for the coefficients, by problem."""
        return _log_product(self._shared[0].pivots, self._shared_units)

    @property
    def log_determinant(self) -> Floats:
        """Of the whole information, by problem."""
        return np.asarray(self.own_log_determinants.sum(axis=1) + self.shared_log_determinant)

    @property
    def squares(self) -> Floats:
        """What the step leaves of each view's sum of squares, by problem and view."""
        return np.asarray(np.sum(self._by_view(self._shared[1][-1]) ** 2, axis=1))

    @property
    def own_root(self) -> Floats:
        """R, where RᵀR is the covariance of a view's own unknowns if the coefficients are known."""
        return np.asarray(self._own.root() * self._own_units)

    @property
    def shared_root(self) -> Floats:
        """Likewise for the coefficients, by row, coefficient and problem."""
        return np.asarray(self._shared[0].root() * self._shared_units)

    @property
    def own_information_root(self) -> Floats:
        """The inverse of the transpose of `own_root`."""
        return np.asarray(self._own.information_root() * _inverse_or_zero(self._own_units))

    @property
    def shared_information_root(self) -> Floats:
        """Likewise."""
        return np.asarray(self._shared[0].information_root() * self._shared_lengths)

    @property
    def coefficient_step(self) -> Floats:
        """By coefficient and problem."""
        shared = self._shared[0]
        return np.asarray(shared.solved(shared.multipliers[:, -1:])[:, 0] * self._shared_units)

    @property
    def firm(self) -> tuple[Array, Array]:
        """Marks the own unknowns, and the coefficients, that are far from depending on others."""
        return self._own.pivots > _FIRM, self._shared[0].pivots > _FIRM

    @property
    def response(self) -> Floats:
        """How the best own unknowns move with each coefficient, by unknown and coefficient."""
        moves = self._own.solved(self._own.multipliers[:, self._n_own : -1])
        return np.asarray(-moves * self._own_units[:, None] * self._shared_lengths[..., None])

    @property
    def left_of_coefficients(self) -> Floats:
        """The coefficients' columns, once each view's own unknowns have made up for them."""
        return np.asarray(self._left[:-1] * self._shared_lengths[:, None, :, None])

    @property
    def left_of_residuals(self) -> Floats:
        """Likewise."""
        return np.asarray(self._left[-1])

    @property
    def shared_basis(self) -> Floats:
        """Those columns made orthonormal, by coefficient, problem, row and view."""
        triangle, columns = self._shared
        lengths = np.sqrt(np.where(triangle.pivots > 0, triangle.pivots, np.inf))
        return self._by_view(columns[:-1] / lengths[..., None])

    @property
    def unidentified(self) -> Array:
        """By value, problem and view: whether it can change without changing the fit."""
        design, marks = self.design, np.zeros((self.n_values, *self._left.shape[2:]), bool)
        marks[design.own] = self._own.unidentified()
        is_loose = self._shared[0].unidentified()[..., None] & (design.weights != 0)[:, None]
        np.logical_or.at(marks, design.moved, is_loose)
        return marks

    @property
    def _shared_lengths(self) -> Floats:
        return _inverse_or_zero(self._shared_units)

    def _by_view(self, columns: Floats) -> Floats:
        _, n_rows, _, n_views = self._left.shape
        return columns[..., : n_rows * n_views].reshape(*columns.shape[:-1], n_rows, n_views)


def _within_views(first: Floats, others: Floats) -> Floats:
    return np.asarray(np.einsum("rbv,crbv->cbv", first, others))


def lengths_of(vectors: Floats, axis: Any) -> Floats:
    """Euclidean, although their squares may overflow."""
    largest = np.abs(vectors).max(axis=axis, keepdims=True, initial=0)
    shares = vectors * _inverse_or_zero(largest)
    return np.asarray(np.sqrt((shares * shares).sum(axis=axis)) * largest.squeeze(axis))


def _inverse_or_zero(sizes: Floats) -> Floats:
    return np.divide(1, sizes, out=np.zeros(sizes.shape), where=sizes > np.finfo(float).tiny)


def _log_product(pivots: Floats, units: Floats) -> Floats:
    """Of the pivots in the unknowns' own units, without those of dependent or empty columns."""
    counts = (pivots > 0) & (units > 0)
    logarithms = np.log(np.where(counts, pivots, 1)) - 2 * np.log(np.where(counts, units, 1))
    return np.asarray(logarithms.sum(axis=0))
