"""A Python function f(x, a, b) as a law, in the form in which lmfit and SciPy take it.

If it only does arithmetic, its formula is read off, and is then fitted and stored as any other.
Otherwise it is tried on a few rows, to learn how it can be called and what it is linear in.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Dataset, Floats, evenly
from manyview.errors import UserError, counted, listed
from manyview.expression import tree as trees
from manyview.expression.formula import MOST_NODES
from manyview.expression.tracing import traced
from manyview.expression.tree import Applied, Node, Symbol
from manyview.model.functions import Function, Signature
from manyview.model.parameter import Parameter
from manyview.specifying.specification import Specification, value_node

_ROWS, _TRIES = 12, 30  # on which it is tried, and sets of values among which one must be defined
_SAME, _NEARLY_SAME = 1e-9, 1e-2  # of the curve. The second allows for a solver's own tolerance.


def of_function(code: Callable[..., Any], dataset: Dataset) -> Specification:
    """Its first arguments are the inputs. A default of any other is its start."""
    name = name_of(code)
    if dataset.outputs or dataset.dose_column:
        raise UserError("A Python function gives one y column, and takes no doses.")
    arguments = _arguments(code, name, dataset)
    inputs, values = arguments[: len(dataset.inputs)], arguments[len(dataset.inputs) :]
    columns = _columns_of([argument.name for argument in inputs], dataset)
    symbols = trees.input_names(len(columns))
    nodes = [Symbol(symbols[column]) for column in columns]
    nodes += [value_node(value.name) for value in values]

    starts = {value.name: float(value.default) for value in values if _has_a_start(value)}
    function = Function(code, Signature(name, len(inputs), len(values)))
    X = np.unique(dataset.views[0].X[:, columns], axis=0)
    X = X[evenly(len(X), _ROWS)].T
    numbers = _defined_at(function, X, [starts.get(value.name, 1.0) for value in values])
    tree = traced(code, nodes)
    if tree is None or _is_too_large(tree):
        row = _probed(function, X, numbers).operator
        tree = Applied(name, tuple(nodes), row)
    spec = Specification(tree)
    if unused := [value.name for value in values if value.name not in spec.names]:
        raise UserError(f"{name} makes no use of {listed(unused)}. Leave that out.")
    return spec.declaring(Parameter(value, start=start) for value, start in starts.items())


def name_of(code: Callable[..., Any]) -> str:
    name = getattr(code, "__name__", "")
    return name if name.isidentifier() else "f"


def _has_a_start(argument: inspect.Parameter) -> bool:
    return isinstance(argument.default, Real) and not isinstance(argument.default, bool)


def _is_too_large(tree: Node) -> bool:
    return any(count >= MOST_NODES for count, _ in enumerate(trees.walk(tree)))


def _arguments(code: Callable[..., Any], name: str, dataset: Dataset) -> list[inspect.Parameter]:
    """Up to the first that is a setting: one by keyword only, or whose default is no number."""
    example = f"{name}({', '.join(trees.input_names(len(dataset.inputs))).lower()}, a, b)"
    try:
        declared = inspect.signature(code).parameters.values()
    except ValueError as error:
        raise UserError(f"{name} doesn't say what its arguments are. Write {example}.") from error
    arguments = []
    for argument in declared:
        if argument.kind is argument.VAR_POSITIONAL:
            raise UserError(f"{name} takes *{argument.name}. Name each value, as in {example}.")
        is_needed = argument.default is argument.empty and argument.kind is not argument.VAR_KEYWORD
        if argument.kind is argument.KEYWORD_ONLY and is_needed:
            raise UserError(
                f"{name} takes {argument.name} by keyword only. Remove the * before it."
            )
        is_positional = argument.kind <= argument.POSITIONAL_OR_KEYWORD
        if not is_positional or not (is_needed or _has_a_start(argument)):
            break
        arguments.append(argument)
    if len(arguments) <= len(dataset.inputs):
        raise UserError(
            f"{name} takes {counted(len(arguments), 'argument')}. It needs one for each input "
            f"({listed(dataset.inputs)}) and then the values to fit, as in {example}."
        )
    columns = {*dataset.inputs, *map(without_unit, dataset.inputs)}
    for late in (own.name for own in arguments[len(dataset.inputs) :] if own.name in columns):
        raise UserError(f"{late} is an input, so it must come first in {name}, as in {example}.")
    return arguments


def _columns_of(names: Sequence[str], dataset: Dataset) -> list[int]:
    """By name if they all are columns' names, and else in order."""
    bare = [*map(without_unit, dataset.inputs)]
    return [*map(bare.index, names)] if sorted(names) == sorted(bare) else [*range(len(bare))]


@np.errstate(all="ignore")
def _defined_at(function: Function, X: Floats, first: Sequence[float]) -> Floats:
    """Values at which it gives a curve. If it raises whatever they are, that is the user's news."""
    name, random, raised = function.signature.name, np.random.default_rng(0), None
    numbers = np.array(first)
    for tried in range(_TRIES):
        try:
            shape = np.shape(function.code(*X.copy(), *numbers))
            if shape not in ((), X[0].shape):
                raise UserError(f"{name} gave an array of shape {shape} for {X.shape[1]} rows.")
            curve = function.called(*X.copy(), *numbers)
            if np.isfinite(curve).all() and (np.ptp(curve) or tried > _TRIES / 2):
                return numbers
        except UserError:
            raise
        except Exception as error:
            raised = raised or error
        sizes = np.where(random.random(len(first)) < 0.5, first, np.abs(X).mean())
        numbers = np.where(sizes == 0, 1, sizes) * 10 ** random.normal(size=len(first))
    if raised:
        raise UserError(
            f"{name} raised {type(raised).__name__}: {raised}. It is called with an array for "
            "each input, and a number for each value."
        ) from raised
    return np.array(first)


@np.errstate(all="ignore")
def _probed(function: Function, X: Floats, numbers: Floats) -> Function:
    curve = function(*X, *numbers)
    if X.shape[1] > 2 and _differ(function(*X[:, 1:-1], *numbers), curve[1:-1], _NEARLY_SAME):
        raise UserError(
            f"What {function.signature.name} gives for a row depends on the other rows, as with "
            "x[0] or x.mean(), so it can't predict. Put a number in place of that."
        )
    other = numbers * np.linspace(1.1, 1.3, len(numbers)) + 0.01 * (numbers == 0)
    is_second = np.arange(X.shape[1]) % 2 == 1
    mixed = np.where(is_second, function(*X, *other), curve)
    by_row = np.where(is_second, other[:, None], numbers[:, None])
    try:
        takes_arrays = not _differ(
            function.called(*X[:, ::-1].copy(), *by_row[:, ::-1]), mixed[::-1]
        )
    except Exception:  # as where it branches on a value
        takes_arrays = False
    linear = tuple(len(X) + place for place in _linear_values(function, X, other))
    return replace(
        function, signature=replace(function.signature, takes_arrays=takes_arrays, linear=linear)
    )


def _linear_values(function: Function, X: Floats, numbers: Floats) -> list[int]:
    """Those along which, all moved at once and far to either side, the curve moves in step."""
    linear: list[int] = []
    for place in range(len(numbers)):
        step = np.where(np.isin(range(len(numbers)), [*linear, place]), 3 * numbers + 1, 0)
        alone = np.where(np.arange(len(numbers)) == place, step, 0)
        low, middle, high = (function(*X, *(numbers + sign * step)) for sign in (-1, 0, 1))
        if _differ(function(*X, *(numbers + alone)), middle) and not _differ(
            low + high, 2 * middle
        ):
            linear.append(place)
    return linear


def _differ(curve: Floats, other: Floats, share: float = _SAME) -> bool:
    size = np.abs(other[np.isfinite(other)]).max(initial=0)
    return not np.allclose(curve, other, rtol=0, atol=share * size, equal_nan=True)
