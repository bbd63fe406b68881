"""A view's rows on a master curve f: at which argument each lies, and what f it implies there."""

from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats, View
from manyview.expression.evaluate import evaluate
from manyview.expression.formula import Formula
from manyview.expression.tree import Node, Symbol, input_names, replace_part, symbol_order
from manyview.model.model import Model

_CURVE, _ARGUMENT = "f()", "u()"  # no value can be called so


class Collapsed(NamedTuple):
    argument: Floats
    height: Floats  # of f, at which the law would meet the row, to first order
    slope: Floats  # of the law in f


def parts_of(model: Model) -> tuple[Node, Node]:
    """The argument of its master curve, and that curve."""
    argument, *_, curve = model.definitions.values()
    return argument, curve


@np.errstate(all="ignore")
def collapsed(model: Model, view: View) -> Collapsed:
    argument, curve = parts_of(model)
    values, zeros = model.values_by_symbol(view.name), np.zeros(len(view))
    known = values | dict(zip(input_names(view.X.shape[1]), view.X.T, strict=True))
    known[_CURVE] = evaluate(curve, known) + zeros
    outer = Formula(replace_part(model.tree, curve, Symbol(_CURVE)))
    law, slopes = outer.at_rows(view.X, np.array([known[name] + zeros for name in outer.names]))
    slope = slopes[outer.names.index(_CURVE)]
    return Collapsed(
        evaluate(argument, known) + zeros, known[_CURVE] + (view.y - law) / slope, slope
    )


def master_curve(model: Model, arguments: Floats) -> Floats:
    argument, curve = parts_of(model)
    tree = replace_part(curve, argument, Symbol(_ARGUMENT))
    return evaluate(tree, {**model.constants, _ARGUMENT: arguments}) + np.zeros(len(arguments))


def smooth_symbols(model: Model) -> set[str]:
    """The coefficients of a smooth master curve, which mean nothing one by one."""
    if model.names.master != "smooth":
        return set()
    argument, curve = parts_of(model)
    return {*symbol_order(curve)} - {*symbol_order(argument)}
