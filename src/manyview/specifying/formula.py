"""A formula as a user types it, with their own column and parameter names."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from manyview.core.headers import without_unit
from manyview.errors import UserError, unknown_name
from manyview.expression import tree as trees
from manyview.expression.operators import Operator
from manyview.expression.tree import Node, Number, Symbol
from manyview.model.names import quoted
from manyview.model.parser import MAX_LENGTH, NO_FUNCTIONS, Functions, parse

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\W\d]\w*+'*(?!\s*\()"  # not a function

# What a derived value may ask of the whole curve. `inference.features` works them out.
FEATURES = {
    name: Operator(name, lambda *_: (), arity, may_be_bare=name == "area")
    for name, arity in {"peak": 0, "peak_at": 0, "crossing": 1, "area": 2}.items()
}

logger = logging.getLogger(__name__)


def read_formula(
    text: str, inputs: Sequence[str], output: str, functions: Functions = NO_FUNCTIONS
) -> tuple[Node, dict[str, str]]:
    """The tree in our symbols, and the user's name for each one that differs.

    Inputs go by their column's name, or by X, X1, ...; K1, K2, ... are shared constants; any other
    name is a parameter.
    """
    if len(text) > MAX_LENGTH:
        parse(text)
    left = re.match(rf"\s*`?({re.escape(output)}|\w+)`?\s*=", text)
    if left and left[1] not in inputs:
        text = text[left.end() :]
    tree = parse_with_names(text, inputs, functions)
    typed, symbols = trees.symbols(tree), trees.input_names(len(inputs))
    known: dict[str, Node] = {
        name: Symbol(one) for name, one in inputs_among(typed, inputs).items()
    }
    if not known:
        raise UserError(
            f"The formula uses no input. Write {' or '.join(symbols)}, "
            f"or a column's name: {', '.join(map(quoted, inputs))}."
        )
    known.setdefault("pi", Number(math.pi))
    free = [name for name in typed if name not in known]
    for name in free:
        if trees.role(name) == "input":
            raise UserError(f"The formula uses {name}, but the inputs are {', '.join(symbols)}.")
        if len(name) > 2 and (near := get_close_matches(name, [*inputs, output], n=1, cutoff=0.8)):
            logger.warning(
                "%r is fitted as a parameter, although it looks like column %r.", name, near[0]
            )
    if "e" in free and re.search(r"\be\s*(\^|\*\*)\s*[^\d\s]", text):
        logger.warning("'e' is fitted as a parameter. For the exponential, write exp(...).")
    constants = [name for name in free if trees.role(name) == "constant"]
    ours = trees.canonical_names(tree, constants, set(free) - set(constants))
    tree = trees.substitute(tree, known | {name: Symbol(one) for name, one in ours.items()})
    return tree, {one: name for name, one in ours.items() if one != name}


def parse_with_names(text: str, inputs: Sequence[str], functions: Functions = NO_FUNCTIONS) -> Node:
    """Names such as `lambda` and `Time (days)` aren't Python's, so stand-ins are parsed."""
    spelled_out = [
        rf"(?<!\w){re.escape(name)}(?!\w)|"
        for name in sorted(inputs, key=len, reverse=True)
        if not name.isidentifier() and name[0].isalpha()
    ]
    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match["number"]:
            return match[0]
        return names.setdefault(match[0].strip("`"), f"_{len(names)}")

    pattern = rf"`[^`]+`|{''.join(spelled_out)}(?P<number>{_NUMBER})|(?<!\w){_NAME}"
    try:
        tree = parse(re.sub(pattern, stand_in, text), functions)
    except UserError as error:
        typed = {stand: name for name, stand in names.items()}
        raise UserError(
            re.sub(r"_\d+", lambda one: typed.get(one[0], one[0]), str(error))
        ) from error
    return trees.substitute(tree, {stand: Symbol(name) for name, stand in names.items()})


def inputs_among(typed: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Which typed names are inputs, and our symbol for each."""
    ours = trees.input_names(len(columns))
    by_symbol = {name: name for name in ours if name in typed and name not in columns}
    found = dict(by_symbol)
    for symbol, column in zip(ours, columns, strict=True):
        # Beside X, a lone capital is a parameter even if the column is called that.
        if symbol in by_symbol and re.fullmatch("[A-Z]", column):
            continue
        if column in typed:
            found[column] = symbol
        elif symbol not in by_symbol:
            bare, alike = without_unit(column), (column.casefold(), symbol.lower())
            matches = [*(name for name in typed if name.casefold() in alike), bare]
            matches = [name for name in matches if name in typed and name not in columns]
            found |= dict.fromkeys(matches[:1], symbol)
    return found


def read_derived(given: Mapping[str, str], names: list[str]) -> dict[str, Node]:
    """Each may use the law's values, and those before it."""
    read: dict[str, Node] = {}
    for name, text in given.items():
        if name in names or not re.fullmatch(r"[^=`]+", name):
            raise UserError(
                f"--derive needs a new name for {text}, such as half_life, and not {name!r}."
            )
        read[name] = parse_with_names(str(text), (), FEATURES)
        for used in trees.symbols(read[name]):
            if used not in (*names, *[*read][:-1], "pi", "inf"):
                raise UserError(
                    f"--derive {name}: {unknown_name('value', used, [*names, *[*read][:-1]])}"
                )
    return read
