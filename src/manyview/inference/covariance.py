"""The one covariance: standard errors of all values, from the block-arrow matrix of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.dispersion import Dispersions
from manyview.estimation.linearisation import Linearisation
from manyview.inference.inflation import Inflation
from manyview.stats.block_arrow import lengths_of

_ENTANGLED = 0.999  # a correlation
_ROUNDING = 1e-14  # of y: the least noise, or a flat view would settle every value exactly


@dataclass(frozen=True)
class Uncertainty:
    constants: Mapping[str, float]
    parameters: Mapping[str, Mapping[str, float]]  # infinite where the data don't settle one


class Given(NamedTuple):
    """The doubt about coefficients."""

    root: Floats
    freedom: Any


class Covariance:
    """The sandwich formula, which holds although the weights don't match each view's noise.

    Tables have a row for each view, and a column for each value. `roots` has for each view an R,
    where RᵀR is the covariance of its values. The first `n_own` rows of R are the view's own doubt.
    The others are the doubt about the coefficients, and mean the same in all views.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        linear: Linearisation,
        weights: Floats,
        dispersions: Dispersions,
        view_weights: Floats | None = None,
        known: Given | None = None,
        inflation: Inflation | None = None,
        between: Floats | None = None,
    ) -> None:
        """`weights` are the rows' own. The coefficients may be `known` from other rows.

        `between` has the standard deviation by which each coefficient differs between views.
        """
        self.known = known
        rows, self.linear, self.dispersions = linear.rows, linear, dispersions
        view_weights = np.ones(len(rows.lengths)) if view_weights is None else view_weights
        self.weights, self.n_own = weights * rows.by_row(view_weights), len(linear.design.own)
        self.arrow = linear.arrow(self.weights, np.zeros((1, len(weights))))
        signals = np.maximum.reduceat(np.abs(rows.whole.y * weights), rows.starts)
        least = _ROUNDING * np.where(signals > 0, signals, 1)
        self.deviations = np.maximum(np.sqrt(dispersions.factors), least) * view_weights

        # Each view's rows move the coefficients by these, for a unit of their own noise.
        meat = self.arrow.shared_basis[:, 0] * np.nan_to_num(self.deviations)
        self._shares = np.einsum("krv,kc->crv", meat, self.arrow.shared_root[..., 0])
        flat = self._shares.reshape(len(meat), meat.shape[1] * meat.shape[2])
        moves = flat.T if between is None else np.vstack([flat.T, self._moves_by_views(between)])
        self.coefficient_root = known.root if known else np.asarray(np.linalg.qr(moves, mode="r"))
        if inflation and not known and len(linear.design.moved):
            self.coefficient_root = self.coefficient_root @ inflation.shared
        roots = linear.roots(self.arrow, self.deviations, self.coefficient_root)
        if inflation:
            own = np.s_[:, : self.n_own, linear.design.own]
            roots[own] = roots[own] @ inflation.own
        self.roots = self._of_values(roots)
        self.is_unidentified = self._unidentified()

    def _moves_by_views(self, between: Floats) -> Floats:
        """Of the coefficients, if one view's own value of one of them is off by its spread."""
        strays = self.arrow.left_of_coefficients[:, :, 0] * between[:, None, None]
        along = np.einsum("krv,srv->svk", self.arrow.shared_basis[:, 0], strays)
        return np.asarray(along.reshape(-1, len(between)) @ self.arrow.shared_root[..., 0])

    def _of_values(self, roots: Floats) -> Floats:
        return roots

    def _unidentified(self) -> Array:
        marks = self.arrow.unidentified[:, 0].T
        if self.known:
            marks[:, self.linear.design.moved] = False
        return marks

    @cached_property
    def errors(self) -> Floats:
        errors = lengths_of(np.nan_to_num(self.roots, posinf=0, neginf=0), axis=1)
        is_unknown = np.isnan(self.roots).any(axis=1) | np.isnan(self.deviations).all()
        is_infinite = self.is_unidentified | np.isinf(self.roots).any(axis=1)
        errors[:, self.linear.design.own] += 0 * self.deviations[:, None]
        return np.where(
            is_infinite, np.inf, np.where(is_unknown & ~self._is_shared, np.nan, errors)
        )

    @property
    def _is_shared(self) -> Array:
        """Marks the values whose errors a view without a spare row doesn't make unknown."""
        marks = np.isin(range(self.roots.shape[2]), self.linear.design.moved)
        return marks & ~np.isnan(self.deviations).all()

    @cached_property
    def coefficient_freedom(self) -> Floats:
        """By Satterthwaite's formula, if the views each bring an estimated noise."""
        freedom = self.dispersions.freedom
        if self.known:
            return np.asarray(self.known.freedom + np.zeros(len(self._shares)))
        if self.dispersions.is_pooled:
            return np.full(len(self._shares), freedom[0])
        with np.errstate(all="ignore"):
            parts = lengths_of(self._shares, axis=1)
            shares = np.nan_to_num(
                (parts / lengths_of(parts, axis=1)[:, None]) ** 2, nan=1 / len(freedom)
            )
            return np.asarray(1 / np.nansum(shares**2 / freedom, axis=1))

    @cached_property
    def freedom(self) -> Floats:
        """Of each error."""
        design = self.linear.design
        freedom = self.dispersions.freedom[:, None].repeat(self.roots.shape[2], axis=1)
        for place, weights, own in zip(
            design.moved, design.weights, self.coefficient_freedom, strict=True
        ):
            freedom[weights != 0, place] = own
        return freedom

    @cached_property
    def inverse_roots(self) -> Floats:
        """As `roots`, of the inverse information alone: the moves for a unit of deviance."""
        with np.errstate(all="ignore"):
            return self.linear.roots(self.arrow)

    @cached_property
    def errors_given_coefficients(self) -> Floats:
        """What the coefficients leave open moves all views alike, and is left out here."""
        errors = np.hypot.reduce(self.roots[:, : self.n_own], axis=1, initial=0)
        return np.where(self.is_unidentified, np.inf, errors)

    @cached_property
    def sensitivities(self) -> Floats:
        """The length of each value's weighted column of the Jacobian."""
        columns = np.abs(self.linear.jacobian * self.weights)
        return np.asarray(np.hypot.reduceat(columns, self.linear.rows.starts, axis=1).T)

    @property
    def leverage(self) -> Floats:
        """By view: how many of its rows the fit uses up."""
        return np.asarray(self.n_own + np.sum(self.arrow.shared_basis[:, 0] ** 2, axis=(0, 1)))

    def of_view(self, view: int) -> Floats:
        covariance: Floats = self.roots[view].T @ self.roots[view]
        covariance[self.is_unidentified[view]] = covariance[:, self.is_unidentified[view]] = np.nan
        return covariance

    def of_all(self, n_params: int) -> Floats:
        """The first `n_params` values of one view after another, and then the others once."""
        shared = self.roots[:, self.n_own :]
        linked = np.hstack([*(part[:, :n_params] for part in shared), shared[0][:, n_params:]])
        covariance = linked.T @ linked
        for view in range(len(self.roots)):
            own = slice(view * n_params, (view + 1) * n_params)
            covariance[own, own] = self.of_view(view)[:n_params, :n_params]
        loose = np.append(self.is_unidentified[:, :n_params], self.is_unidentified[0, n_params:])
        covariance[loose] = covariance[:, loose] = np.nan
        return np.asarray(covariance)

    def in_doubt(self, values: Floats) -> list[int]:
        """The views in which some of these values may be `entangled`."""
        are_vague = np.sum(self.errors > np.abs(values), axis=1) > 1
        return [*np.flatnonzero(self.is_unidentified.any(axis=1) | are_vague).tolist()]

    def entangled(self, view: int, values: Floats, names: Sequence[str]) -> list[tuple[str, ...]]:
        """Groups of values that make up for each other so well that none is known to its size."""
        if self.is_unidentified[view].any():
            return [tuple(compress(names, self.is_unidentified[view]))]
        is_vague = self.errors[view] > np.abs(values)
        if is_vague.sum() < 2:
            return []
        with np.errstate(all="ignore"):
            directions = self.roots[view] / self.errors[view] * is_vague
        linked = np.linalg.matrix_power(np.abs(directions.T @ directions) > _ENTANGLED, len(values))
        groups = (tuple(compress(names, row)) for row in linked)
        return [group for group in dict.fromkeys(groups) if len(group) > 1]


class PopulationCovariance(Covariance):
    """A view's errors are those of its random effects, and of the population's coefficients."""

    def __init__(
        self,
        linear: Linearisation,
        weights: Floats,
        dispersions: Dispersions,
        known: Given,
        loading: Floats,
        stretch: Floats,
        inflation: Inflation | None,
    ) -> None:
        """`stretch` has the derivatives of the inverse links, by view and value."""
        self._loading, self._stretch = loading, stretch
        super().__init__(linear, weights, dispersions, None, known, inflation)

    def _of_values(self, roots: Floats) -> Floats:
        effects, centres = roots[..., : self.n_own], roots[..., self.n_own :]
        self.linear_roots = effects @ self._loading.T + centres  # on the scales of the links
        return np.asarray(self.linear_roots * self._stretch[:, None])

    def _unidentified(self) -> Array:
        return np.zeros(self._stretch.shape, bool)

    @cached_property
    def errors(self) -> Floats:
        return lengths_of(self.roots, axis=1)

    @cached_property
    def sensitivities(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(super().sensitivities[:, self.n_own :] / np.abs(self._stretch))


def root_of(covariances: Any) -> Floats:
    """An R for which RᵀR is the matrix, or each in a stack. They may be singular."""
    covariances = np.asarray(covariances)
    sizes = np.sqrt(np.maximum(np.diagonal(covariances, 0, -2, -1), 1e-300))[..., None, :]
    eigenvalues, directions = np.linalg.eigh(covariances / sizes / sizes.mT)
    return np.asarray(np.sqrt(np.maximum(eigenvalues, 0))[..., None] * directions.mT * sizes)
