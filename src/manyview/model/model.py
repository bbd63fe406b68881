"""A law with its fitted values: plain data, whichever engine proposed it."""

import logging
import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from manyview.core.files import check_format, read_json, write_json
from manyview.core.headers import without_unit
from manyview.core.schedules import Periods
from manyview.core.views import Floats, View, with_marks
from manyview.errors import UserError, counted, unknown_name
from manyview.expression import tree as trees
from manyview.expression.evaluate import evaluate
from manyview.expression.latex import name_latex, to_latex
from manyview.expression.operators import Operator
from manyview.expression.system import System
from manyview.expression.text import to_text
from manyview.expression.tree import Applied, Node, Number, Symbol
from manyview.model import equations
from manyview.model.code import to_python
from manyview.model.definitions import Line, lines_of, part_symbol
from manyview.model.driving import check_own_doses, driven_by
from manyview.model.functions import function_in, restored
from manyview.model.inference import Inference
from manyview.model.law import Law, curves, law_of
from manyview.model.names import Names, quoted
from manyview.model.parameter import UNBOUNDED, Parameter, Scope
from manyview.model.parser import parse
from manyview.model.population import Population

MAX_BYTES = 200_000_000
FORMAT = 5
_LARGEST = sys.float_info.max

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """An expression, its shared constants, and its parameters for each view.

    Get one from `MultiViewRegressor.model_` or `Model.load`. Its own symbols are X (or X1, X2,
    ...) for inputs, K1, K2, ... for constants and A, B, ... for parameters. `str(model)`, `values`
    and the exports use the names of your columns and formula instead.

    Attributes
    ----------
    constants : Mapping
        The values that all views share, by symbol as in `model.json`: `constants["K1"]`.
    parameters : Mapping
        The values of each view, by symbol: `parameters["treated"]["A"]`.
    """

    tree: Node
    constants: Mapping[str, float]
    parameters: Mapping[str, Mapping[str, float]]
    names: Names = field(default_factory=Names)
    inference: Inference | None = field(default=None, compare=False, repr=False)
    population: Population | None = field(default=None, compare=False, repr=False)
    # Other laws that the data allow, each with its odds against this one. Bands cover them too.
    # Where they have discrepancies, the law is among them once more, and they give its forecast.
    alternatives: Sequence[tuple[float, "Model"]] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in self.constant_names:
            _check_value(self.constants.get(name), f"constant {name}")
        used = [trees.input_column(name) for name in self._symbols("input")]
        if self.names.inputs and max(used, default=0) >= len(self.names.inputs):
            raise UserError("The expression uses more inputs than the model names.")
        if isinstance(self.tree, System):
            self._check_system(self.tree)
        elif self._symbols("state"):
            raise UserError("The expression uses a state, but the model has no `system`.")
        known = {*self.parameter_names}
        stray = set().union(*self.parameters.values()) - known
        if stray := stray | (self.constants.keys() - {*self.constant_names}):
            raise UserError(f"{min(stray)!r} has a value, but no such part in {self.expression}.")
        for name in self.parameter_names:
            if not re.fullmatch("[A-Z]+", name):
                raise UserError(
                    f"{name!r} is not an input (X), a constant (K1) or a parameter (A)."
                )
            column: list[Any] = [values.get(name) for values in self.parameters.values()]
            if {*map(type, column)} != {float} or not math.isfinite(sum(column)):
                for view, value in zip(self.parameters, column, strict=True):
                    _check_value(value, f"parameter {name} of view {view!r}")

    def _check_system(self, system: System) -> None:
        names = self.names
        ours = len(system.outputs), system.dosed is not None, system.schedule_place
        theirs = len(names.all_outputs), bool(names.dose), names.schedule_place
        if names.inputs and (ours != theirs or max(system.held, default=0) >= len(names.inputs)):
            raise UserError("The model's names don't match its system's outputs and doses.")

    @classmethod
    def lettered(
        cls,
        tree: Node,
        constants: Mapping[str, float],
        parameters: Mapping[str, Sequence[float]],
        views: Sequence[str],
    ) -> Self:
        """Rename an engine's symbols to ours. `parameters` holds a value for each view."""
        names = trees.canonical_names(tree, constants, parameters)
        for name in names.keys() & parameters.keys():
            if len(parameters[name]) != len(views):
                raise UserError(f"Parameter {name} doesn't have one value for each view.")
        return cls(
            trees.substitute(tree, {old: Symbol(new) for old, new in names.items()}),
            {new: float(constants[old]) for old, new in names.items() if old in constants},
            {
                view: {
                    new: float(parameters[old][index])
                    for old, new in names.items()
                    if old in parameters
                }
                for index, view in enumerate(views)
            },
        )

    @classmethod
    def of_table(cls, tree: Node, table: Floats, views: Sequence[View]) -> Self:
        """The reverse of `table`."""
        columns = trees.symbol_order(tree)
        n_params = sum(trees.role(name) == "parameter" for name in columns)
        rows = [[*zip(columns, row, strict=False)] for row in table.tolist()]
        by_view = {view.name: dict(row[:n_params]) for view, row in zip(views, rows, strict=True)}
        return cls(tree, dict(rows[0][n_params:]), by_view)

    @property
    def expression(self) -> str:
        """The formula in Python syntax and the model's own symbols, such as `A*X/(K1 + X)`."""
        if isinstance(self.tree, System):
            own = {symbol: symbol for symbol in self._all_symbols} | self.tree.state_labels
            outputs = (
                self.names.all_outputs if self.names.inputs else ["y"] * len(self.tree.outputs)
            )
            return "; ".join(equations.as_text(self.tree, Names(outputs=(*outputs,)), own))
        return to_text(self.tree)

    @property
    def size(self) -> int:
        """The number of nodes: each operator, input, fitted value and number counts 1."""
        return trees.size(self.tree)

    @property
    def parameter_names(self) -> list[str]:
        return self._symbols("parameter")

    @property
    def constant_names(self) -> list[str]:
        return self._symbols("constant")

    @property
    def n_params(self) -> int:
        """How many parameters each view has."""
        return len(self.parameter_names)

    @property
    def n_constants(self) -> int:
        """How many constants the views share."""
        return len(self.constant_names)

    def _symbols(self, role: str) -> list[str]:
        return [name for name in self._all_symbols if trees.role(name) == role]

    @cached_property
    def _all_symbols(self) -> list[str]:
        return trees.symbols(self.tree)

    @cached_property
    def symbols(self) -> list[str]:
        """Those of its parameters, and then those of its constants."""
        return trees.symbol_order(self.tree)

    @property
    def declared(self) -> dict[str, Parameter]:
        """Each value as it was declared for the fit, by symbol."""
        known, declared = self.inference or Inference(), {}
        for symbol in self.symbols:
            name, scope = (
                self.names.symbols.get(symbol, symbol),
                Scope.SHARED if symbol in self.constants else Scope.OWN,
            )
            bounds, priors = known.bounds.get(symbol, UNBOUNDED), known.priors.get(symbol, ())
            declared[symbol] = Parameter(name, scope, bounds, priors=tuple(priors))
            if symbol in known.fixed and symbol in self.constants:
                declared[symbol] = Parameter(name, Scope.FIXED, start=self.constants[symbol])
        return declared

    def without_fixed(self) -> "Model":
        """With numbers in place of the constants that weren't fitted."""
        fixed = {*self.constants} & {*(self.inference or Inference()).fixed}
        if not fixed:
            return self
        tree = trees.substitute(self.tree, {one: Number(self.constants[one]) for one in fixed})
        kept = {name: value for name, value in self.constants.items() if name not in fixed}
        return Model(tree, kept, self.parameters)

    @property
    def has_forecast(self) -> bool:
        return any(other.inference and other.inference.scales for _, other in self.alternatives)

    def alone(self) -> "Model":
        """Without other laws, so that predictions and bands are this law's own."""
        return replace(self, alternatives=())

    def bare(self) -> "Model":
        """The same curves, without names or uncertainties."""
        return Model(self.tree, self.constants, self.parameters)

    def with_constants_as_numbers(self) -> "Model":
        numbers = {name: Number(value) for name, value in self.constants.items()}
        return Model(trees.substitute(self.tree, numbers), {}, self.parameters)

    @property
    def operators(self) -> set[str]:
        return trees.operators_in(self.tree)

    @cached_property
    def law(self) -> Law:
        return law_of(self.tree)

    @cached_property
    def draws(self) -> dict[tuple[str, float], Any]:
        """Those of its values that bands have asked for so far."""
        return {}

    def values(self, view: str | None = None) -> dict[str, float]:
        """The constants and one view's parameters, by the names that `str(model)` shows."""
        labels, view = self.labels(), self.view_named(view)
        return {labels[symbol]: value for symbol, value in self.values_by_symbol(view).items()}

    def values_by_symbol(self, view: str) -> dict[str, float]:
        if view not in self.parameters:
            raise unknown_name("view", view, self.parameters)
        return {**self.constants, **self.parameters[view]}

    def table(self, views: Sequence[View]) -> Floats:
        """A row for each view, with a column for each of `symbols` and a spare one for solvers."""
        for view in (view for view in views if view.name not in self.parameters):
            raise unknown_name("view", view.name, self.parameters)
        by_view = [self.parameters[view.name] for view in views]
        table = np.zeros((len(views), len(self.symbols) + 1))
        for place, name in enumerate(self.symbols):
            is_constant = name in self.constants
            table[:, place] = (
                self.constants[name] if is_constant else [own[name] for own in by_view]
            )
        return table

    def poles(self, view: str, boxes: Floats) -> Floats:
        """A point in each box where the view's curve isn't finite, or NaN. See `find_poles`."""
        values = self.values_by_symbol(view)
        table = np.array([[values[symbol] for symbol in self.symbols]])
        return self.law.poles(table, boxes)

    def view_named(self, view: str | None) -> str:
        """A model with one view needs no name, and one without parameters takes any."""
        if not self.n_params and self.parameters and view not in self.parameters:
            return next(iter(self.parameters))
        if view is None and len(self.parameters) != 1:
            raise UserError(f"Name one of the model's views: {', '.join(self.parameters)}.")
        return next(iter(self.parameters)) if view is None else str(view)

    def predict(self, X: ArrayLike, view: str | None = None) -> Floats:
        """One view's curve at the rows of X; NaN or infinity where it is undefined.

        A DataFrame's columns are found by name. A model with one view doesn't need `view`, and
        one without parameters takes any. With several y columns, there is a column for each.
        An input that drives a rate law is held from each of these rows to the next.
        """
        is_own = view is not None and self.names.dose  # its doses are, even if no value is
        view, named = str(view) if is_own else self.view_named(view), self.names.given_inputs
        if named and hasattr(X, "columns"):
            by_name = {str(column): column for column in X.columns}
            for name in named:
                if name not in by_name:
                    raise unknown_name("column", name, by_name)
            if isinstance(self.tree, System) and self.names.dose in by_name:
                doses = cast(Any, X)[[by_name[named[0]], by_name[self.names.dose]]]
                check_own_doses(self.tree, view, *doses.replace(".", np.nan).to_numpy(float).T)
            X = cast(Any, X)[[by_name[name] for name in named]]
        rows = np.asarray(X, dtype=np.float64)
        rows = rows.reshape(-1, 1) if rows.ndim < 2 else rows
        columns = {name: trees.input_column(name) for name in self._symbols("input")}
        needed = len(named) or max(columns.values(), default=-1) + 1
        surplus = rows.shape[1] > needed and (named or "X" in columns)
        if rows.ndim != 2 or rows.shape[1] < needed or surplus:
            raise UserError(f"The model needs a table with {counted(needed, 'input column')}.")
        model, by_output = self.marked(rows, view)
        lines = [model.curve(one, view) for one in by_output]
        return np.column_stack(lines) if self.names.outputs else lines[0]

    def marked(
        self, X: Floats, view: str, occasions: Floats | None = None
    ) -> tuple["Model", list[Floats]]:
        """From the inputs that a user gives, the law's own for each y column.

        They are rows for the model that comes with them, which holds their inputs. See `driven_by`.
        """
        model, keys = self, np.zeros(len(X))
        if isinstance(self.tree, System) and self.tree.states:
            system, keys = driven_by(self.tree, self.names, X, view, occasions)
            if system is not self.tree:
                model = self._with_systems(held=system.held, schedules=system.schedules)
        places = range(len(self.names.outputs)) or [None]
        marks = keys if self.names.has_schedules else None
        return model, [with_marks(X, place, marks) for place in places]

    def with_schedules(self, schedules: Mapping[str, Periods]) -> "Model":
        """In place of those that these views were fitted with."""
        if not isinstance(self.tree, System) or not schedules:
            return self
        return self._with_systems(schedules={**self.tree.schedules, **schedules})

    def _with_systems(self, **changes: Any) -> "Model":
        """With these changes to its system, and to those of its alternatives."""
        tree = replace(self.tree, **changes) if isinstance(self.tree, System) else self.tree
        others = [(odds, other._with_systems(**changes)) for odds, other in self.alternatives]
        return replace(self, tree=tree, alternatives=others)

    def curve(self, X: Floats, view: str) -> Floats:
        """As `predict`, at rows like those of the views."""
        values = self.values_by_symbol(self.view_named(view))
        if isinstance(self.tree, System):
            return self.law.values(X, np.array([values[name] for name in self.symbols]))
        inputs = {name: X[:, trees.input_column(name)] for name in self._symbols("input")}
        return np.broadcast_to(evaluate(self.tree, values | inputs), len(X)).copy()

    def stacked_curves(self, views: Sequence[View]) -> Floats:
        """At every row of these views, one view after another."""
        if isinstance(self.tree, System):
            return np.concatenate(curves(self, views))
        return evaluate(self.tree, self.stacked_values(views))

    def stacked_values(self, views: Sequence[View]) -> dict[str, Any]:
        """Each symbol's value at every row of these views, one view after another."""
        X, lengths = np.concatenate([view.X for view in views]), [len(view) for view in views]
        if any(trees.input_column(name) >= X.shape[1] for name in self._symbols("input")):
            raise UserError("The model has more inputs than the data.")
        columns = dict(zip(self.symbols, self.table(views).T, strict=False))
        return (
            {name: X[:, trees.input_column(name)] for name in self._symbols("input")}
            | {name: columns[name].repeat(lengths) for name in self.parameter_names}
            | dict(self.constants)
        )

    def labels(self) -> dict[str, str]:
        """The name that is shown for each symbol, such as `{"A": "Vmax", "X": "time"}`."""
        states = self.tree.state_labels if isinstance(self.tree, System) else {}
        return self.names.labels(trees.symbols(self.tree)) | states

    def __str__(self) -> str:
        if isinstance(self.tree, System):
            return self.formula
        return "; ".join(self._equations(self.shown_lines))

    @property
    def formula(self) -> str:
        """The expression in the names of your columns and values, after any definitions."""
        if isinstance(self.tree, System):
            return "; ".join(equations.as_text(self.tree, self.names, self.labels()))
        if len(self.lines) > 1:
            return "; ".join(self._equations(self.lines))
        return self._spelled(self.tree)

    @cached_property
    def definitions(self) -> dict[str, Node]:
        function = function_in(self.tree)
        rows = {function.signature.name: function.operator} if function else {}
        return {name: parse(text, rows) for name, text in self.names.definitions.items()}

    @cached_property
    def lines(self) -> list[Line]:
        """Each definition, and then the rest of the formula."""
        return lines_of(self.tree, self.definitions)

    @property
    def shown_lines(self) -> list[Line]:
        """Those that tell a reader something. A smooth master curve stays an unspelt f."""
        if self.names.master != "smooth":
            return self.lines
        (_, argument), *_, (name, curve) = self.definitions.items()
        row = Operator(name, lambda *_: (), latex=name_latex(name))
        return [Line(None, trees.replace_part(self.tree, curve, Applied(name, (argument,), row)))]

    def _equations(self, lines: Sequence[Line]) -> list[str]:
        return [
            f"{quoted(name or self.names.output)} = {self._spelled(tree)}" for name, tree in lines
        ]

    def _spelled(self, tree: Node) -> str:
        spelling = {symbol: quoted(label) for symbol, label in self.all_labels().items()}
        return to_text(tree, spelling | {repr(math.pi): "pi"})

    def all_labels(self) -> dict[str, str]:
        """As `labels`, with those of its definitions."""
        return self.labels() | {part_symbol(name): name for name in self.names.definitions}

    def to_latex(self) -> str:
        """The equation, without dollar signs or units. Names may need the amsmath package."""
        spelling = {
            symbol: name_latex(self._bare(label)) for symbol, label in self.all_labels().items()
        }
        outputs = {name: name_latex(self._bare(name)) for name in self.names.all_outputs}
        if isinstance(self.tree, System):
            sides = [*equations.latex_sides(self.tree, outputs, self.labels(), spelling)]
        else:
            sides = [
                (name_latex(name) if name else outputs[self.names.output], tree)
                for name, tree in self.shown_lines
            ]
            if len(sides) == 1:
                return f"{sides[0][0]} = {to_latex(sides[0][1], spelling)}"
        lines = r" \\ ".join(f"{left} &= {to_latex(right, spelling)}" for left, right in sides)
        return rf"\begin{{aligned}} {lines} \end{{aligned}}"

    def _bare(self, label: str) -> str:
        """A column's name without its unit, unless something else is called that."""
        names = [*self.all_labels().values(), *self.names.all_outputs]
        bare = without_unit(label)
        return bare if len({name for name in names if without_unit(name) == bare}) == 1 else label

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def to_sympy(self) -> Any:
        """The formula as a SymPy expression, with symbols in place of the fitted values.

        A system gives a list of equations.
        """
        from manyview.expression.symbolic import to_equations, to_sympy  # engines' envs lack SymPy

        if isinstance(self.tree, System):
            return to_equations(self.tree, self.names.all_outputs, self.labels())
        return to_sympy(self.tree, self.labels())

    def to_python(self) -> str:
        """The source of a module with the law and its values, which needs only NumPy.

        A rate law or a special function needs SciPy too. A Python function of yours that holds no
        formula must be put in by you.
        """
        return to_python(self.lines, self.names, self.constants, self.parameters)

    def to_dict(self) -> dict[str, Any]:
        """The model as plain data, in the layout of `model.json`."""
        content: dict[str, Any] = {
            "format": FORMAT,
            "expression": self.expression,
            "constants": dict(self.constants),
            "parameters": {view: dict(values) for view, values in self.parameters.items()},
        }
        if isinstance(self.tree, System):
            content["system"] = equations.to_dict(self.tree)
        if function := function_in(self.tree):
            content["function"] = asdict(function.signature)
        content |= {} if self.names == Names() else {"names": self.names.to_dict()}
        content |= {"population": self.population.to_dict()} if self.population else {}
        if self.alternatives:
            content["alternatives"] = [
                {"odds": odds, **one.to_dict()} for odds, one in self.alternatives
            ]
        return content | ({"inference": self.inference.to_dict()} if self.inference else {})

    @classmethod
    def from_dict(cls, content: Any, function: Callable[..., Any] | None = None) -> Self:
        """The reverse of `to_dict`. The expression is parsed, never executed."""
        check_format(content, "model", FORMAT)
        match {"constants": {}} | content:
            case {
                "expression": str(expression),
                "constants": dict(constants),
                "parameters": dict(parameters),
            } if all(isinstance(values, dict) for values in parameters.values()):
                names = Names.from_dict(content.get("names", {}))
                system = content.get("system")
                rows = restored(content["function"], function) if "function" in content else {}
                tree = parse(expression, rows) if system is None else equations.from_dict(system)
                model = cls(tree, constants, parameters, names)
                _ = model.lines  # so that a damaged definition is noticed now
                if (stored := content.get("inference")) is None:
                    return model
                n_values = model.n_params + model.n_constants
                model = replace(model, inference=Inference.from_dict(stored, n_values))
                model = replace(
                    model, alternatives=cls._alternatives(content.get("alternatives", []))
                )
                if (drawn := content.get("population")) is None:
                    return model
                fitted = [names.symbols.get(one, one) for one in model.without_fixed().symbols]
                return replace(model, population=Population.from_dict(drawn, fitted))
        raise UserError("A model needs an expression, its constants and each view's parameters.")

    @classmethod
    def _alternatives(cls, stored: Any) -> list[tuple[float, "Model"]]:
        if not isinstance(stored, list) or not all(isinstance(one, dict) for one in stored):
            raise UserError("The model's `alternatives` are damaged. Remove them, or fit again.")
        for one in stored:
            _check_value(one.get("odds"), "odds of an alternative")
        return [(abs(one["odds"]), cls.from_dict(one | {"alternatives": []})) for one in stored]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as a JSON file."""
        write_json(Path(path), self.to_dict())
        self.say_what_is_not_stored()

    def say_what_is_not_stored(self) -> None:
        if function := function_in(self.tree):
            logger.warning(
                "The values are saved, but not the code of %s. Give it again, as in "
                "load(path, function=%s).",
                *[function.signature.name] * 2,
            )

    @classmethod
    def load(cls, path: str | PathLike[str], function: Callable[..., Any] | None = None) -> Self:
        """Read a file that `save` or `manyview fit --out` wrote, or the one in that folder.

        A file holds no code, so give again a Python `function` that is no plain formula.
        """
        path = Path(path, "model.json") if Path(path).is_dir() else Path(path)
        content = read_json(path, MAX_BYTES)
        try:
            return cls.from_dict(content, function)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error


def _check_value(value: object, what: str) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= _LARGEST:
        raise UserError(f"The {what} must be a finite number, not {value!r}.")
