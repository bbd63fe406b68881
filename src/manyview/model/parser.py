"""Text to tree, against a fixed grammar. Nothing is ever executed."""

import ast
import math
import warnings
from collections.abc import Mapping

from manyview.errors import UserError, counted, unknown_name
from manyview.expression.operators import FUNCTIONS, TABLE
from manyview.expression.tree import Node, Number, Symbol, call, substitute, symbols

MAX_LENGTH = 10_000
MAX_DEPTH = 100

_BINARY = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_REWRITES = {"log2": "log(x)/log(2)", "tan": "sin(x)/cos(x)"}
_LISTED = ", ".join(dict.fromkeys(FUNCTIONS.values()))
_GRAMMAR = f"Use names, numbers like 0.5, brackets, + - * / ** and {_LISTED}."
_TOO_DEEP = f"The expression is nested more than {MAX_DEPTH} deep."


def parse(text: str, functions: Mapping[str, Node] = {}) -> Node:
    """Read an expression in Python syntax; `^` is a power too.

    `functions` defines further ones, or others in place of ours, in terms of the operands a and b.
    """
    if len(text) > MAX_LENGTH:
        raise UserError(f"The expression is longer than {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            syntax = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval")
    except (RecursionError, MemoryError) as error:
        raise UserError(_TOO_DEEP) from error
    except (SyntaxError, ValueError) as error:
        if "nested" in str(error):
            raise UserError(_TOO_DEEP) from error
        raise UserError(f"Can't read the expression {text!r}. {_GRAMMAR}") from error
    return _convert(syntax.body, functions, depth=1)


def _convert(syntax: ast.expr, functions: Mapping[str, Node], depth: int) -> Node:
    def inner(operand: ast.expr) -> Node:
        return _convert(operand, functions, depth + 1)

    if depth > MAX_DEPTH:
        raise UserError(_TOO_DEEP)
    match syntax:
        case ast.Name(id=name):
            return Symbol(name)
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if not math.isfinite(float(str(value))):
                raise UserError("A number in the expression is too large for float64.")
            return Number(float(value))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return inner(operand)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            node = inner(operand)
            return Number(-node.value) if isinstance(node, Number) else call("neg", node)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _BINARY:
            return call(_BINARY[type(operator)], inner(left), inner(right))
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if name in functions:
            arguments = dict(zip("ab", map(inner, operands), strict=False))
            if len(operands) == len(arguments) and {*symbols(functions[name])} == {*arguments}:
                return substitute(functions[name], arguments)
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
            if name in _REWRITES.keys() - FUNCTIONS.keys():
                raise UserError(f"There is no function {name}. Write {_REWRITES[name]}.")
            if name not in FUNCTIONS:
                raise unknown_name("function", name, FUNCTIONS)
            if len(operands) != (arity := TABLE[FUNCTIONS[name]].arity):
                takes = f"{name} takes {counted(arity, 'argument')}"
                raise UserError(f"{ast.unparse(syntax)!r} is not allowed: {takes}.")
            return call(FUNCTIONS[name], *map(inner, operands))
    raise UserError(f"{ast.unparse(syntax)!r} is not allowed in an expression. {_GRAMMAR}")
