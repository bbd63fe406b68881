"""A user's Python function as an operator of a formula, known only by what it returns."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats
from manyview.errors import UserError, counted
from manyview.expression.latex import escape_text
from manyview.expression.operators import Operator
from manyview.expression.tree import Applied, Node, walk

_STEP = 6e-6  # of a central difference, as a share of the value: the cube root of the precision


@dataclass(frozen=True)
class Signature:
    """What a model stores of a function."""

    name: str
    n_inputs: int
    n_values: int
    takes_arrays: bool = False  # of values, one for each row. Or else it takes single numbers.
    linear: tuple[int, ...] = ()  # the places of the arguments that it is linear in, all at once


@dataclass(frozen=True)
class Function:
    """Its arguments are the inputs and then the values. They broadcast, as a ufunc's do.

    Where it raises an arithmetic error or a ValueError, the law is undefined.
    """

    code: Callable[..., Any]
    signature: Signature

    @property
    def operator(self) -> Operator:
        name, n_arguments = self.signature.name, self.signature.n_inputs + self.signature.n_values
        return Operator(
            name,
            self.slopes,
            n_arguments,
            sympy=self._in_sympy,
            latex=rf"\text{{{escape_text(name)}}}",
            function=self,
            linear=self.signature.linear,
        )

    def __call__(self, *arguments: Any) -> Floats:
        columns = np.broadcast_arrays(*arguments)
        rows = np.array(columns, float).reshape(len(columns), -1)
        if self.signature.takes_arrays:
            try:
                return self.called(*rows).reshape(columns[0].shape)
            except (ArithmeticError, ValueError):
                pass  # some rows may be defined all the same
        return self._by_values(rows).reshape(columns[0].shape)

    def _by_values(self, rows: Floats) -> Floats:
        """With one call for each set of values, at distinct inputs in rising order."""
        n_inputs, curve = self.signature.n_inputs, np.full(rows.shape[1], np.nan)
        order = np.lexsort(np.roll(rows, -n_inputs, axis=0)[::-1])
        rows = rows[:, order]
        changes = np.diff(rows, axis=1, prepend=np.nan) != 0
        is_distinct = changes.any(axis=0)
        distinct, found = rows[:, is_distinct], np.full(is_distinct.sum(), np.nan)
        firsts = np.flatnonzero(changes[n_inputs:, is_distinct].any(axis=0)).tolist() or [0]
        for first, last in zip(firsts, [*firsts[1:], len(found)], strict=True):
            if np.isfinite(part := distinct[:, first:last]).all() and last > first:
                try:
                    found[first:last] = self.called(*part[:n_inputs].copy(), *part[n_inputs:, 0])
                except (ArithmeticError, ValueError):
                    continue
        curve[order] = found[np.cumsum(is_distinct) - 1]
        return curve

    def called(self, *arguments: Any) -> Floats:
        result = np.asarray(self.code(*arguments))
        if np.iscomplexobj(result):
            result = np.where(result.imag == 0, result.real, np.nan)
        return np.broadcast_to(result.astype(float), np.shape(arguments[0]))

    def slopes(self, _: Any, curve: Floats, *arguments: Any) -> tuple[Any, ...]:
        """In the values, by central differences. Nothing asks for those in the inputs."""
        slopes: list[Any] = [0.0] * self.signature.n_inputs
        for place in range(self.signature.n_inputs, len(arguments)):
            value, before, after = arguments[place], arguments[:place], arguments[place + 1 :]
            step = _STEP * np.where(value == 0, 1, np.abs(value))
            above, below = (self(*before, value + shift, *after) for shift in (step, -step))
            one_sided = np.where(np.isfinite(above), above - curve, curve - below)
            central = (above - below) / 2
            slopes.append(np.where(np.isfinite(central), central, one_sided) / step)
        return tuple(slopes)

    def _in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        return sympy.Function(self.signature.name)(*arguments)


def function_in(tree: Node) -> Function | None:
    rows = (node.row for node in walk(tree) if isinstance(node, Applied))
    return next((row.function for row in rows if isinstance(row.function, Function)), None)


def restored(stored: Any, code: Callable[..., Any] | None) -> Mapping[str, Operator]:
    """The operator that a stored model's expression calls, by its name."""
    try:
        signature = Signature(**stored | {"linear": tuple(stored["linear"])})
        n_arguments = signature.n_inputs + signature.n_values
    except (LookupError, TypeError) as error:
        raise UserError("The model's `function` is damaged. Fit again.") from error
    if code is None:
        raise UserError(
            f"The law is the Python function {signature.name}, and a model holds no code. "
            f"Open it in Python, with load(path, function={signature.name})."
        )
    if not callable(code):
        raise UserError(f"function takes the Python function itself, and not {code!r}.")
    try:
        inspect.signature(code).bind(*[1.0] * n_arguments)
    except TypeError as error:
        raise UserError(
            f"The model was fitted with a function of {counted(n_arguments, 'argument')}, "
            f"and the one that is given doesn't take them: {error}."
        ) from error
    return {signature.name: Function(code, signature).operator}
