"""How large a fitted model is, in nodes."""

from typing import Any

import numpy as np

_NODES_FOR_A_WEIGHT = 4  # itself, what it multiplies, the product and the sum


def model_size(fitted: Any) -> float | None:
    """An expression's nodes, all trees' nodes, or four for each weight. None if it can't tell."""
    if hasattr(fitted, "size_"):
        return float(fitted.size_)
    if hasattr(fitted, "stats_"):  # Operon
        return float(fitted.stats_["model_complexity"])
    if hasattr(fitted, "front_"):  # native
        return float(fitted.model_.size)
    if hasattr(fitted, "get_booster"):
        return sum(tree.count("\n") for tree in fitted.get_booster().get_dump())  # a node a line
    trees = np.ravel(getattr(fitted, "estimators_", [fitted]))
    if all(hasattr(tree, "tree_") for tree in trees):
        return sum(int(tree.tree_.node_count) for tree in trees)
    weights = _weights(fitted)
    n_weights = sum(int(np.count_nonzero(part)) for part in weights)
    return _NODES_FOR_A_WEIGHT * n_weights + 1 if weights else None


def _weights(fitted: Any) -> list[Any]:
    if hasattr(fitted, "coefs_"):
        return [*fitted.coefs_]
    if hasattr(fitted, "X_fit_"):  # a kernel method keeps its training rows
        return [fitted.dual_coef_, fitted.X_fit_]
    return [fitted.coef_] if hasattr(fitted, "coef_") else []


def model_expression(fitted: Any) -> str:
    """On standardised inputs and y. Empty where the model is no expression."""
    if hasattr(fitted, "stats_"):
        return str(fitted.get_model_string(fitted.model_, 9))
    if hasattr(fitted, "front_"):
        return str(fitted.model_.expression)
    return str(getattr(fitted, "expression_", ""))
