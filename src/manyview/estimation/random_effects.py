"""Random effects as unknowns of the one optimiser.

A view's values are centre + L·u on the scales of their links, where u is standard normal and LLᵀ
is their covariance between views. As in lme4, the unknowns are u and not the values, so a spread
may be 0. The normal density of u is one more row of least squares for each.
"""

import numpy as np

from manyview.core.views import Floats
from manyview.estimation.optimiser import Expansion
from manyview.model.problem import Design


def penalised(rows: Expansion, loading: Floats, modes: Floats) -> Expansion:
    """From an expansion in the linked values, one in u and then the centres.

    `loading` is L, by value, effect and problem. `modes` is u, by effect, problem and view.
    """
    n_effects, (n_columns, n_rows, *stack) = len(modes), rows.factors.shape
    factors = np.zeros((n_effects + n_columns, n_rows + n_effects, *stack))
    factors[:n_effects, :n_rows] = np.einsum("pmb,prbv->mrbv", loading, rows.factors[:-1])
    factors[n_effects:, :n_rows] = rows.factors
    places = np.arange(n_effects)
    factors[places, n_rows + places] = 1
    factors[-1, n_rows:] = -modes
    return Expansion(rows.costs + (modes * modes).sum(axis=0), factors)


def design_of_effects(n_effects: int, centres: Design | None = None) -> Design:
    """For the columns of `penalised`. Without a design for the centres, those are held."""
    if centres is None:
        return Design.of_own(np.ones(n_effects, bool))
    return Design(np.arange(n_effects), n_effects + centres.moved, centres.weights)
