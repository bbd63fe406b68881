"""Text to tree, against a fixed grammar. Nothing is ever executed."""

import ast
import math
import warnings
from collections.abc import Mapping

from manyview.errors import UserError, counted, unknown_name
from manyview.expression.operators import FUNCTIONS, TABLE, Operator
from manyview.expression.special import SPECIAL
from manyview.expression.tree import Applied, Node, Number, Symbol, call, substitute, symbols

MAX_LENGTH = 10_000
MAX_DEPTH = 100

Functions = Mapping[str, Node | Operator]
NO_FUNCTIONS: Functions = {}

_BINARY = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_REWRITES = {"log2": "log(x)/log(2)", "tan": "sin(x)/cos(x)"}
_LISTED = ", ".join(dict.fromkeys(FUNCTIONS.values()))
_GRAMMAR = f"Use names, numbers like 0.5, brackets, + - * / ** and {_LISTED}."
_TOO_DEEP = f"The expression is nested more than {MAX_DEPTH} deep."


def parse(text: str, functions: Functions = NO_FUNCTIONS) -> Node:
    """Read an expression in Python syntax; `^` is a power too.

    `functions` defines further ones, or others in place of ours, in terms of the operands a and b,
    or as rows of their own.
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


def _convert(syntax: ast.expr, functions: Functions, depth: int) -> Node:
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
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
            meaning = functions.get(name) or _row_named(name, functions)
            if isinstance(meaning, Operator):
                return _applied(meaning, [*map(inner, operands)], syntax)
            arguments = dict(zip("ab", map(inner, operands), strict=False))
            if len(operands) == len(arguments) and {*symbols(meaning)} == {*arguments}:
                return substitute(meaning, arguments)
    raise UserError(f"{ast.unparse(syntax)!r} is not allowed in an expression. {_GRAMMAR}")


def _row_named(name: str, functions: Functions) -> Operator:
    if name in _REWRITES:
        raise UserError(f"There is no function {name}. Write {_REWRITES[name]}.")
    if name not in (*FUNCTIONS, *SPECIAL):
        raise unknown_name("function", name, [*FUNCTIONS, *SPECIAL, *functions])
    return TABLE[FUNCTIONS[name]] if name in FUNCTIONS else SPECIAL[name]


def _applied(row: Operator, operands: list[Node], syntax: ast.expr) -> Node:
    if len(operands) != row.arity and (operands or not row.may_be_bare):
        takes = f"{row.name} takes {counted(row.arity, 'argument')}"
        raise UserError(f"{ast.unparse(syntax)!r} is not allowed: {takes}.")
    is_in_the_table = TABLE.get(row.name) is row
    return call(row.name, *operands) if is_in_the_table else Applied(row.name, (*operands,), row)
