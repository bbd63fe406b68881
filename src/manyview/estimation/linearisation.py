"""A fit's rows near its optimum, where the law is as good as linear in the unknowns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats
from manyview.model.problem import Design
from manyview.model.rows import Rows
from manyview.stats.block_arrow import BlockArrow, lengths_of, reduced


@dataclass(frozen=True)
class Linearisation:
    rows: Rows
    curve: Floats
    jacobian: Floats  # by column and row
    design: Design  # in terms of those columns
    prior: Floats | None = (
        None  # further rows for random effects or priors, by column, row and view
    )

    def arrow(self, weights: Any, residuals: Floats, damping: float = 0.0) -> BlockArrow:
        """Under each of several weightings, with the residuals by weighting and row."""
        n_columns, n_weightings = len(self.jacobian), len(residuals)
        columns = np.concatenate([self.jacobian[:, None] * weights, residuals[None]])
        columns[~np.isfinite(columns)] = 0
        sizes = np.maximum.reduceat(np.abs(columns), self.rows.starts, axis=-1)
        sizes[sizes < np.finfo(float).tiny] = 1
        columns /= self.rows.by_row(sizes)  # so that no square overflows
        factors = reduced(columns, self.rows) * sizes[:, None]
        if self.prior is not None:
            prior = self.prior[:, :, None].repeat(n_weightings, axis=2)
            factors = np.concatenate([factors, prior], axis=1)
        brakes = np.full((n_columns, n_weightings, 1), damping) if damping else None
        return BlockArrow(factors, self.design, brakes)

    def roots(
        self, arrow: BlockArrow, own_factors: Any = 1.0, shared_root: Floats | None = None
    ) -> Floats:
        """For each view an R, by row and column, where RᵀR is the covariance of its unknowns.

        Its first rows hold the view's own doubt, which `own_factors` multiply. The others hold the
        doubt about the coefficients, and mean the same in all views.
        """
        own, n_views = self.design.own, len(self.rows.lengths)
        shifts = self.design.shifts(len(self.jacobian))
        shifts[:, own] = arrow.response[:, :, 0].swapaxes(0, 1)
        shared_root = arrow.shared_root[..., 0] if shared_root is None else shared_root
        roots = np.zeros((len(own) + len(shared_root), len(self.jacobian), n_views))
        roots[: len(own), own] = arrow.own_root[:, :, 0] * own_factors
        roots[len(own) :] = np.tensordot(shared_root, shifts, 1)
        return np.moveaxis(roots, -1, 0)

    def leverages(self, weights: Any) -> Floats:
        """How far a fit with these weights follows each row, from 0 to 1."""
        roots = self.roots(self.arrow(weights, np.zeros((1, len(self.curve)))))
        by_row = self.rows.by_row(np.moveaxis(roots, 0, -1))
        basis = np.einsum("rcn,cn->rn", by_row, self.jacobian * weights)
        return np.asarray(np.nan_to_num(lengths_of(basis, axis=0) ** 2).clip(0, 1))
