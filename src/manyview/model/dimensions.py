"""The unit of each fitted value, as powers of the units of the data's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import Floats
from manyview.expression.algebra import is_call, operands
from manyview.expression.evaluate import evaluate
from manyview.expression.system import System
from manyview.expression.tree import Node, Number, Symbol, input_column, role, symbols, walk
from manyview.model.model import Model

_ZERO = 1e-9
_DEGREES = {"abs": 1.0, "neg": 1.0, "sqrt": 0.5, "square": 2.0}


@dataclass(frozen=True)
class Dimensions:
    # For each value, a row for each view with the power of each input's unit, and then of y's.
    # It differs between views for the A of A*X**B.
    powers: dict[str, Floats]
    # Products of the columns' units, in the same form, that the law treats as pure numbers.
    assumed_pure: list[Floats]

    def holds_in(self, units: Floats) -> bool:
        """`units` has a row for each column, with its powers of some base units."""
        return all(np.abs(product @ units).max(initial=0) < 1e-6 for product in self.assumed_pure)


def dimensions_of(model: Model, n_inputs: int, has_scales: bool = False) -> Dimensions:
    """A value that the law leaves open counts as a pure number.

    If the law `has_scales`, an input under a fitted power is read as a multiple of its unit, as in
    A*(X / 1 cm)**B. Then A has the unit of y.
    """
    return _Solver(model, n_inputs, has_scales).run()


def inputs_under_fitted_powers(tree: Node) -> list[int]:
    bases = [base for node in walk(tree) if (base := _input_under_a_fitted_power(node))]
    return sorted({input_column(base.name) for base in bases})


def _input_under_a_fitted_power(node: Node) -> Symbol | None:
    if not is_call(node, "pow"):
        return None
    base, power = operands(node)
    if isinstance(base, Symbol) and role(base.name) == "input" and symbols(power):
        return base
    return None


@np.errstate(over="ignore")
def with_values_scaled(model: Model, factors: Mapping[str, Floats]) -> Model:
    """Each value has a factor for each view. A constant takes the first."""
    return replace(
        model,
        constants={
            name: float(value * factors[name][0]) for name, value in model.constants.items()
        },
        parameters={
            view: {name: float(value * factors[name][index]) for name, value in values.items()}
            for index, (view, values) in enumerate(model.parameters.items())
        },
    )


class _Solver:
    """A dimension has a row for each view: a coefficient for each value, then the powers."""

    def __init__(self, model: Model, n_inputs: int, has_scales: bool) -> None:
        self.has_scales = has_scales
        self.model, self.names = model, model.parameter_names + model.constant_names
        by_view = [model.values_by_symbol(view) for view in model.parameters]
        self.values = {name: np.array([one[name] for one in by_view]) for name in self.names}
        system = model.tree if isinstance(model.tree, System) else None
        self.names += system.state_labels if system else ()
        n_columns = n_inputs + (len(system.outputs) if system else 1)
        self.basis = np.tile(np.eye(len(self.names) + n_columns)[:, None], (1, len(by_view), 1))
        self.pure: Floats = 0 * self.basis[0]
        self.solved: list[tuple[int, Floats]] = []
        self.assumed_pure: list[Floats] = []

    def run(self) -> Dimensions:
        if isinstance(self.model.tree, System):
            self._visit_system(self.model.tree)
        else:
            self._equate(self._visit(self.model.tree), self.basis[-1])
        powers = {
            name: self._reduced(self.basis[index])[:, len(self.names) :]
            for index, name in enumerate(self.names)
            if name in self.values
        }
        return Dimensions(powers, self.assumed_pure)

    def _visit_system(self, system: System) -> None:
        states = [self._visit(Symbol(name)) for name in system.state_labels]
        if system.dosed is not None and system.schedule_place:
            dose = self.basis[len(self.names) + system.schedule_place]
            self._equate(states[system.dosed], sum(map(self._visit, system.dose_scale), dose))
        for place, output in enumerate(system.outputs, start=-len(system.outputs)):
            self._equate(self._visit(output), self.basis[place])
        for state, rate, first in zip(states, system.rates, system.firsts, strict=True):
            for part, wanted in ((first, state), (rate, state - self._visit(system.time))):
                if not isinstance(part, Number):
                    self._equate(self._visit(part), wanted)

    def _visit(self, node: Node) -> Floats:
        if isinstance(node, Number):
            return self.pure
        if isinstance(node, Symbol):
            if role(node.name) == "input":
                return self.basis[len(self.names) + input_column(node.name)]  # type: ignore[no-any-return]
            return self.basis[self.names.index(node.name)]  # type: ignore[no-any-return]
        parts = [self._visit(operand) for operand in node.operands]
        first, last = parts[0], parts[-1]
        if node.operator == "sign":
            return self.pure
        if node.operator in ("add", "sub", "min", "max"):
            # A literal in a sum, as in X - 1700000000, is in the unit of the other term.
            if any(isinstance(one, Number) and one.value != 1 for one in node.operands):
                return first + last
            self._equate(first, last)
            return first
        if node.operator in ("mul", "div"):
            return first + last if node.operator == "mul" else first - last
        if node.operator in _DEGREES:
            return first * _DEGREES[node.operator]
        self._equate(last, self.pure)
        if self.has_scales and _input_under_a_fitted_power(node):
            return self.pure
        power = node.operands[-1]
        if node.operator == "pow" and all(name in self.values for name in symbols(power)):
            return first * evaluate(power, self.values).reshape(-1, 1)
        self._equate(first, self.pure)
        return self.pure

    def _equate(self, one: Floats, other: Floats) -> None:
        gap = self._reduced(one - other)
        firmness = np.abs(gap[:, : len(self.names)]).min(axis=0)
        if firmness.max(initial=0) > _ZERO:
            pivot = int(np.flatnonzero(firmness > _ZERO)[-1])
            self.solved.append((pivot, gap / gap[:, [pivot]]))
        elif np.abs(gap).max() > _ZERO:
            self.assumed_pure.append(gap[:, len(self.names) :])

    def _reduced(self, dimension: Floats) -> Floats:
        for pivot, equation in self.solved:
            dimension = dimension - dimension[:, [pivot]] * equation
        return dimension
