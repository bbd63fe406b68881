"""Takes a model of some views to all of them, by fitting its numbers to each."""

from collections.abc import Sequence
from itertools import count

from manyview.core.views import View
from manyview.estimation.fitting import Method, fit_formula
from manyview.estimation.starts.effort import Effort
from manyview.expression.tree import Call, Node, Number, Symbol
from manyview.model.families.normal import as_given
from manyview.model.model import Model


def lifted(model: Model) -> Model:
    """A model of one view, in which every constant and every number has become a parameter.

    A whole exponent stays, since it belongs to the formula's form and any other is undefined for
    a negative base.
    """
    (view,) = model.parameters
    values = {name: [value] for name, value in model.values_by_symbol(view).items()}
    fresh_names = (f"number{index}" for index in count())

    def lift(node: Node) -> Node:
        if isinstance(node, Number):
            name = next(fresh_names)
            values[name] = [node.value]
            return Symbol(name)
        if not isinstance(node, Call):
            return node
        if _has_whole_exponent(node):
            base, exponent = node.operands
            return node.of([lift(base), exponent])
        return node.of(map(lift, node.operands))

    return Model.lettered(lift(model.tree), {}, values, [view])


def _has_whole_exponent(node: Call) -> bool:
    last = node.operands[-1]
    return node.operator == "pow" and isinstance(last, Number) and last.value.is_integer()


def fitted_to(model: Model, views: Sequence[View]) -> Model:
    """With parameters for these views, by least squares. The constants keep their values.

    The model's own parameters are among the starts. It needs only NumPy, as engines' envs have.
    """
    parameters: dict[str, dict[str, float]] = {view.name: {} for view in views}
    if model.n_params:
        method = Method(family=as_given(views), effort=Effort(compiles=False))
        starts = list(model.parameters.values())
        fitted = fit_formula(model.with_constants_as_numbers().tree, views, method, starts)
        parameters = {view: dict(values) for view, values in fitted.parameters.items()}
    return Model(model.tree, model.constants, parameters)
