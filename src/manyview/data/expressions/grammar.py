"""The grammar of expressions over a table's columns, such as `t > 0 and kind != 'blank'`.

Python's parser reads the text, and only what is listed here becomes a tree. Nothing is ever
executed. The Snakefile imports this without NumPy.
"""

import ast
import math
import re
import warnings
from dataclasses import dataclass
from itertools import pairwise

from manyview.errors import UserError, counted, unknown_name
from manyview.expression.operators import FUNCTIONS, TABLE

MAX_LENGTH = 10_000
MAX_DEPTH = 100

ORDERINGS = ("less", "less_equal", "greater", "greater_equal")  # by their names in NumPy
CONNECTIVES = ("and", "or", "not")

_CONDITIONS = (*ORDERINGS, *CONNECTIVES, "equal", "in", "present", "contains")
_ON_CELLS = ("equal", "in", "present", "contains", "part")  # these take text too
_ARITIES = {
    **{spelling: TABLE[name].arity for spelling, name in FUNCTIONS.items()},
    "present": 1,
    "contains": 2,
    "part": 3,
}
_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Pow: "pow",
    ast.Mod: "remainder",
    ast.USub: "neg",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
}
_TOKEN = re.compile(
    r"""
    (?P<text>'[^']*'|"[^"]*")
    | `(?P<quoted_name>[^`]+)`
    | (?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)
    | (?P<keyword>(and|or|not|in)(?![\w.]))
    | (?P<name>[^\W\d][\w.]*)
    | (?P<sign>\*\*|[<>=!]=|[-+*/%^<>=()\[\],])
    | (?P<stray>\S)
    """,
    re.VERBOSE,
)
_PYTHON_SIGNS = {"^": "**", "=": "=="}
_ADVICE = {
    "&": "Write 'and' for &.",
    "|": "Write 'or' for |.",
    "!": "Write 'not' for !.",
    "~": "Write 'not' for ~.",
    "'": "A quote is not closed.",
    '"': "A quote is not closed.",
    "`": "A backtick is not closed.",
}
_GRAMMAR = (
    "Use names of columns, numbers like 0.5, 'text', brackets, + - * / % ^, functions like "
    "log(x), == != < <= > >=, in [...], and, or, not. A name with blanks or signs goes between "
    "backticks, like `dose (mg)`."
)
_BACKTICKS = "A column's name goes between backticks, and not between quotes."
_TOO_DEEP = f"It is nested more than {MAX_DEPTH} deep."


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Call:
    """A function, or a sign under its name."""

    name: str
    operands: tuple["Expression", ...]


Expression = Call | Column | float | str


def check_expression(text: str) -> None:
    """Refuse what is wrong with an expression whatever the table."""
    parse(text)


def check_condition(text: str) -> None:
    """As `check_expression`, and the result must be true or false."""
    parse_condition(text)


def parse(text: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise UserError(f"The expression is longer than {MAX_LENGTH:,} characters.")
    try:
        source, names = _as_python(text)
        return _Converter(names).convert(_syntax_of(source), depth=1)
    except UserError as error:
        raise UserError(f"Can't read the expression {text!r}. {error}") from error


def parse_condition(text: str) -> Expression:
    expression = parse(text)
    if not _is_condition(expression):
        raise UserError(f"{text!r} is not a condition. Compare it with something, as in t > 0.")
    return expression


def columns_compared_with_text(text: str) -> list[str]:
    """A reader must keep these as they were typed, or `id == '007'` would meet the number 7."""

    def within(expression: Expression) -> list[str]:
        if not isinstance(expression, Call):
            return []
        operands = expression.operands
        has_text = any(isinstance(operand, str) for operand in operands)
        own = [operand.name for operand in operands if has_text and isinstance(operand, Column)]
        return own + [name for operand in operands for name in within(operand)]

    return within(parse(text))


def split_assignment(text: str) -> tuple[str, str]:
    """The name and the checked expression in `NAME = EXPRESSION`."""
    match = re.fullmatch(r"\s*(`[^`]+`|[^`=<>!\s][^`=<>!]*?)\s*=(?!=)(.*)", text, re.DOTALL)
    if not match:
        raise UserError(f"{text!r} names no column. Write NAME = EXPRESSION, as in T = C + 273.15.")
    name, expression = match[1].strip("`"), match[2].strip()
    check_expression(expression)
    return name, expression


def _as_python(text: str) -> tuple[str, dict[str, str]]:
    """Source that Python can parse, and the name for which each of its identifiers stands.

    Every name is replaced, since Python would refuse `yield` or `age.mon`, and would take the
    micro sign for a Greek letter.
    """
    words: list[str] = []
    names: dict[str, str] = {}
    for token in _TOKEN.finditer(text):
        if stray := token["stray"]:
            raise UserError(_ADVICE.get(stray, f"{stray} has no meaning here. {_GRAMMAR}"))
        if name := token["name"] or token["quoted_name"]:
            identifier = f"name{len(names)}"
            names[identifier] = name
            words.append(identifier)
        elif token["text"]:
            words.append(repr(token["text"][1:-1]))
        elif token["number"]:
            words.append(_as_float(token["number"]))
        else:
            words.append(_PYTHON_SIGNS.get(token[0], token[0]))
    return " ".join(words), names


def _as_float(number: str) -> str:
    if math.isinf(float(number)):
        raise UserError(f"{number} is too large for float64.")
    return repr(float(number))


def _syntax_of(source: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError) as error:
        raise UserError(_TOO_DEEP) from error
    except SyntaxError as error:
        raise UserError(_TOO_DEEP if "nested" in str(error) else _GRAMMAR) from error


@dataclass(frozen=True)
class _Converter:
    """From Python's syntax tree to ours."""

    names: dict[str, str]

    def convert(self, syntax: ast.expr, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise UserError(_TOO_DEEP)
        match syntax:
            case ast.Name(id=identifier):
                return Column(self.names[identifier])
            case ast.Constant(value=float() | str() as value):
                return value
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.convert(operand, depth + 1)
            case ast.UnaryOp(op=sign, operand=operand):
                return _call(_SIGNS[type(sign)], *self._operands([operand], depth))
            case ast.BinOp(left=left, op=sign, right=right):
                return _call(_SIGNS[type(sign)], *self._operands([left, right], depth))
            case ast.BoolOp(op=sign, values=operands):
                return _call(_SIGNS[type(sign)], *self._operands(operands, depth))
            case ast.Compare(left=first, ops=signs, comparators=others):
                links = [
                    self._comparison(left, sign, right, depth)
                    for sign, (left, right) in zip(signs, pairwise([first, *others]), strict=True)
                ]
                return links[0] if len(links) == 1 else _call("and", *links)
            case ast.Call(func=ast.Name(id=identifier), args=operands, keywords=[]):
                return _function(self.names[identifier], self._operands(operands, depth))
        raise UserError(_GRAMMAR)

    def _operands(self, operands: list[ast.expr], depth: int) -> list[Expression]:
        return [self.convert(operand, depth + 1) for operand in operands]

    def _comparison(self, left: ast.expr, sign: ast.cmpop, right: ast.expr, depth: int) -> Call:
        if isinstance(sign, ast.NotEq):
            return _call("not", self._comparison(left, ast.Eq(), right, depth))
        if isinstance(sign, ast.NotIn):
            return _call("not", self._comparison(left, ast.In(), right, depth))
        if not isinstance(sign, ast.In):
            return _call(_SIGNS[type(sign)], *self._operands([left, right], depth))
        if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
            raise UserError("After 'in' comes a list, such as [1, 2] or ['a', 'b'].")
        return _call("in", *self._operands([left, *right.elts], depth))


def _function(name: str, operands: list[Expression]) -> Call:
    if name not in _ARITIES:
        unknown = unknown_name("function", name, _ARITIES)
        raise UserError(f"{unknown} A column's name with brackets goes between backticks.")
    if len(operands) != _ARITIES[name]:
        raise UserError(f"{name} takes {counted(_ARITIES[name], 'argument')}.")
    match name, operands:
        case "contains", [_, text] if not isinstance(text, str):
            raise UserError("contains takes a column and a text, as in contains(note, 'lost').")
        case "part", [_, separator, place] if not _selects_a_part(separator, place):
            raise UserError(
                "part takes a column, a separator and a place from 1, as in part(date, '-', 2)."
            )
    return _call(FUNCTIONS.get(name, name), *operands)


def _selects_a_part(separator: Expression, place: Expression) -> bool:
    is_separator = isinstance(separator, str) and separator != ""
    is_place = isinstance(place, float) and place.is_integer() and place >= 1
    return is_separator and is_place


def _call(name: str, *operands: Expression) -> Call:
    """Connectives take only conditions, and arithmetic takes no text."""
    if name in ("equal", "in") and all(isinstance(operand, str | float) for operand in operands):
        raise UserError(f"It compares {operands[0]!r} with no column. {_BACKTICKS}")
    for operand in operands:
        if name in CONNECTIVES and not _is_condition(operand):
            raise UserError(
                f"'{name}' takes conditions, such as t > 0. For one of several values, write "
                "t in [1, 2]."
            )
        if isinstance(operand, str) and name not in _ON_CELLS:
            raise UserError(f"{operand!r} is text, where a number is needed. {_BACKTICKS}")
    return Call(name, operands)


def _is_condition(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in _CONDITIONS
