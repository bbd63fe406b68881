"""Standard errors of the fitted values, from the model's Jacobian."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.derivatives import linearise
from manyview.model.model import Model

_ENTANGLED = 0.999  # correlation
_SINGULAR = 1e-12  # a singular value of the Jacobian with unit columns


@dataclass(frozen=True)
class Uncertainty:
    constants: Mapping[str, float]
    parameters: Mapping[str, Mapping[str, float]]  # infinite where the data don't settle one
    entangled: Mapping[tuple[str, ...], int]  # symbols that can't be told apart, in so many views


def standard_errors(
    model: Model, views: Sequence[View], pooled: bool = False, fixed_constants: bool = False
) -> Uncertainty:
    """Sigma is taken at its word; without it, each view's noise comes from its own residuals.

    `pooled` says that the constants were fitted to raw residuals, and not to relative ones.
    """
    linear, n_params = linearise(model, views), model.n_params
    names = model.parameter_names + ([] if fixed_constants else model.constant_names)
    share_of_constants = (len(names) - n_params) / len(linear.residuals)
    blocks = []
    for view, start in zip(views, linear.starts, strict=True):
        rows = slice(start, start + len(view))
        freedom = len(view) * (1 - share_of_constants) - n_params
        scatter = np.sum(linear.residuals[rows] ** 2) / freedom if freedom > 0 else np.nan
        known = view.sigma is not None
        weight = view.scale / views[0].scale if pooled and not known else 1.0
        jacobian = linear.jacobian[rows, : len(names)] * weight
        blocks.append(_Block(jacobian, n_params, (1.0 if known else scatter) * weight**2))

    # The sandwich formula, which holds although the views' noise levels differ.
    reduced = np.concatenate([block.reduced for block in blocks])
    _, root, loose = _factorise(reduced, np.concatenate([block.shared for block in blocks]))
    inverse = root.T @ root
    spread = sum(np.nan_to_num(one.variance) * one.reduced.T @ one.reduced for one in blocks)
    shared = inverse @ spread @ inverse

    parameters, entangled = {}, Counter[tuple[str, ...]]()
    for view, block in zip(views, blocks, strict=True):
        own = block.variance * block.inverse + block.follow @ shared @ block.follow.T
        parameters[view.name] = _errors(names[:n_params], own, block.loose)
        entangled.update(_entangled(names[:n_params], block.inverse, block.loose))
    entangled.update(dict.fromkeys(_entangled(names[n_params:], inverse, loose), len(views)))
    return Uncertainty(_errors(names[n_params:], shared, loose), parameters, entangled)


class _Block:
    """One view's Jacobian, with its parameters eliminated."""

    def __init__(self, jacobian: Floats, n_params: int, variance: float) -> None:
        own, self.shared, self.variance = jacobian[:, :n_params], jacobian[:, n_params:], variance
        basis, root, self.loose = _factorise(own, own)
        self.inverse = root.T @ root
        # How the parameters make up for a change in the constants, and what they can't.
        # Through the inverse, a nearly singular view would lose all digits here.
        explained = basis.T @ self.shared
        self.follow, self.reduced = root.T @ explained, self.shared - basis @ explained


def _factorise(jacobian: Floats, unreduced: Floats) -> tuple[Floats, Floats, Any]:
    """A basis of J's columns, an R for which RᵀR inverts JᵀJ, and the undetermined columns."""
    n_columns = jacobian.shape[1]
    lengths = np.linalg.norm(unreduced, axis=0)
    lengths[lengths == 0] = 1
    padded = np.concatenate([np.nan_to_num(jacobian / lengths), np.zeros((n_columns, n_columns))])
    basis, sizes, directions = np.linalg.svd(padded, full_matrices=False)
    firm = sizes > _SINGULAR
    root = directions[firm] / sizes[firm, None] / lengths
    return basis[: len(jacobian), firm], root, np.any(np.abs(directions[~firm]) > 1e-3, axis=0)


def _errors(names: Sequence[str], covariance: Floats, loose: Any) -> dict[str, float]:
    errors = np.where(loose, np.inf, np.sqrt(np.abs(np.diag(covariance))))
    return dict(zip(names, errors.tolist(), strict=True))


def _entangled(names: Sequence[str], inverse: Floats, loose: Any) -> list[tuple[str, ...]]:
    if loose.any():
        return [tuple(compress(names, loose))]
    spreads = np.sqrt(np.diag(inverse))
    linked = np.abs(inverse) > _ENTANGLED * np.outer(spreads, spreads)
    groups = (tuple(compress(names, row)) for row in np.linalg.matrix_power(linked, len(names)))
    return [group for group in dict.fromkeys(groups) if len(group) > 1]
