"""What the tempered criterion charges for a law and its values, in nats."""

import math
from collections.abc import Sequence

import numpy as np

from manyview.core.views import View
from manyview.expression.algebra import ONE, is_call
from manyview.expression.tree import Call, Node, Number, Symbol, role, varies, walk
from manyview.model.model import Model
from manyview.model.problem import Design
from manyview.model.rows import Rows
from manyview.stats.block_arrow import BlockArrow, reduced
from manyview.stats.criteria import symbols_length

NATS_A_SYMBOL = 1.5  # for each parameter and constant, beyond what BIC charges for its values
NATS_A_NEST = 3.0  # for a root, power or function of another, which few laws have
USUAL_EXPONENT = 4.0  # few laws have a larger one
NATS_FOR_STEEPNESS = 3.0  # for each factor of e beyond that
DEAREST_LITERAL = 12  # a larger one shifts an input, and depends on its unit
FREE_SENSITIVITY = 2.0  # nats, within which it depends on how a law is spelled
_PLAIN = ("add", "sub", "mul", "div", "square", "abs", "neg")


def cost(model: Model, views: Sequence[View]) -> float:
    nodes = list(walk(model.tree))
    nests = sum(map(_is_nest, nodes))
    literals = np.abs([one.value for one in nodes if isinstance(one, Number)])
    powers = [one for one in nodes if isinstance(one, Call) and one.operator == "pow"]
    exponents = np.array([_magnitude(one.operands[1], model) for one in powers])
    return float(
        symbols_length([ONE if isinstance(one, Number) else one for one in nodes])
        + NATS_A_NEST * nests
        + NATS_A_SYMBOL * (model.n_params + model.n_constants)
        + np.log(np.clip(literals, 1, DEAREST_LITERAL)).sum()
        + NATS_FOR_STEEPNESS * np.log(np.maximum(exponents / USUAL_EXPONENT, 1)).sum()
        + cost_of_values(model, views)
    )


def _bends(node: Node) -> bool:
    return isinstance(node, Call) and node.operator not in _PLAIN and varies(node)


def _is_square(node: Node) -> bool:
    return is_call(node, "square") and varies(node)


def _is_nest(node: Node) -> bool:
    """A function of a square is none, since peaks and lengths have that form."""
    inside = list(walk(node))[1:]
    if _is_square(node):
        return any(_bends(one) or _is_square(one) for one in inside)
    return _bends(node) and any(map(_bends, inside))


def _magnitude(node: Node, model: Model) -> float:
    if isinstance(node, Symbol) and role(node.name) != "input":
        return float(
            np.mean([abs(model.values_by_symbol(view)[node.name]) for view in model.parameters])
        )
    return abs(node.value) if isinstance(node, Number) else 1.0


def cost_of_values(model: Model, views: Sequence[View]) -> float:
    """Values cost more if the curve is very sensitive to them.

    Unlike in `mdl` they never cost less, or else a law could hide its values under roots, as in
    sqrt(sqrt(A*f(X))).
    """
    rows, is_own = Rows.of(views), np.arange(len(model.symbols)) < model.n_params
    with np.errstate(all="ignore"):
        values = rows.by_row(model.table(views)[:, :-1].T)
        effects = model.law.at_rows(rows.whole.X, values)[1] * values / rows.whole.error_scale
        signals = rows.whole.y / rows.whole.error_scale
        columns = np.vstack([np.nan_to_num(effects, posinf=0, neginf=0), signals])
        arrow = BlockArrow(
            reduced(columns, rows)[:, :, None], Design.of(is_own, ~is_own, len(views))
        )
        squares, is_idle = rows.by_view(signals**2), arrow.unidentified[:, 0]
        own = arrow.own_log_determinants[0] - model.n_params * np.log(squares)
        shared = arrow.shared_log_determinant[0] - model.n_constants * np.log(squares.sum())
    # A group of values is one view's parameters, or the constants.
    sensitivities = np.append(
        np.where(is_idle[is_own].any(axis=0), 0, own), shared * ~is_idle[~is_own].any()
    )
    extra = np.maximum(np.nan_to_num(sensitivities, posinf=0) / 2 - FREE_SENSITIVITY, 0)
    as_in_bic = model.n_params * np.log(rows.lengths).sum() + model.n_constants * math.log(
        len(signals)
    )
    return float(as_in_bic / 2 + extra.sum())
