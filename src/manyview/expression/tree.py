"""The expression tree that every engine's models are translated into."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count, product
from typing import Literal

from manyview.expression.operators import TABLE, Operator

_PARAMETER_LETTERS = "ABCDEFGHIJLMNOPQRSTUVWYZ"


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(frozen=True, slots=True)
class Call:
    operator: str
    operands: tuple["Node", ...]

    def of(self, operands: Iterable["Node"]) -> "Call":
        return Call(self.operator, tuple(operands))


@dataclass(frozen=True, slots=True)
class Applied(Call):
    """A call of a function that the operator table lacks: a special one, or a user's."""

    row: Operator = field(compare=False)

    def of(self, operands: Iterable["Node"]) -> "Applied":
        return Applied(self.operator, tuple(operands), self.row)


Node = Number | Symbol | Call


def row_of(node: Call) -> Operator:
    return node.row if isinstance(node, Applied) else TABLE[node.operator]


def call(operator: str, *operands: Node) -> Call:
    return Call(operator, operands)


def walk(tree: Node) -> Iterator[Node]:
    """All nodes, each operator before its operands."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending += node.operands[::-1]


def size(tree: Node) -> int:
    return sum(1 for _ in walk(tree))


def symbols(tree: Node) -> list[str]:
    """The distinct names, in order of appearance."""
    return list(dict.fromkeys(node.name for node in walk(tree) if isinstance(node, Symbol)))


def substitute(tree: Node, replacements: Mapping[str, Node]) -> Node:
    if isinstance(tree, Symbol):
        return replacements.get(tree.name, tree)
    if isinstance(tree, Call):
        return tree.of(substitute(node, replacements) for node in tree.operands)
    return tree


def replace_part(tree: Node, old: Node, new: Node) -> Node:
    if tree == old or not isinstance(tree, Call):
        return new if tree == old else tree
    return tree.of(replace_part(part, old, new) for part in tree.operands)


def operators_in(tree: Node) -> set[str]:
    return {node.operator for node in walk(tree) if isinstance(node, Call)}


def applied_in(tree: Node) -> list[str]:
    """The functions in it that compiled code can't evaluate."""
    return sorted({node.operator for node in walk(tree) if isinstance(node, Applied)})


def symbol_order(tree: Node) -> list[str]:
    """The columns of the tree's table of values: its parameters, and then its constants."""
    names = symbols(tree)
    return [name for kind in ("parameter", "constant") for name in names if role(name) == kind]


def varies(tree: Node) -> bool:
    """Whether it has an input."""
    return any(role(name) == "input" for name in symbols(tree))


def from_prefix(tokens: Iterable[Node | str]) -> Node:
    """Build a tree from leaves and operator names, each operator before its operands."""
    stack: list[Node] = []
    for token in reversed(list(tokens)):
        if isinstance(token, str):
            stack.append(Call(token, tuple(stack.pop() for _ in range(TABLE[token].arity))))
        else:
            stack.append(token)
    (tree,) = stack
    return tree


@cache
def role(name: str) -> Literal["input", "state", "constant", "parameter"]:
    if re.fullmatch(r"X([1-9]\d*)?", name):
        return "input"
    if re.fullmatch(r"Y[1-9]\d*", name):
        return "state"
    return "constant" if re.fullmatch(r"K[1-9]\d*", name) else "parameter"


def input_names(n_inputs: int) -> list[str]:
    return ["X"] if n_inputs == 1 else [f"X{number}" for number in range(1, n_inputs + 1)]


def state_names(n_states: int) -> list[str]:
    return [f"Y{number}" for number in range(1, n_states + 1)]


def input_column(name: str) -> int:
    return int(name[1:] or 1) - 1


def parameter_names() -> Iterator[str]:
    """A, B, ... without K and X; then AA, AB, ..."""
    for length in count(1):
        yield from map("".join, product(_PARAMETER_LETTERS, repeat=length))


def canonical_names(
    tree: Node, constants: Iterable[str], parameters: Iterable[str]
) -> dict[str, str]:
    """K1, K2, ... for the constants and A, B, ... for the parameters, in order of appearance."""
    used, constants, parameters = symbols(tree), set(constants), set(parameters)
    numbered = (f"K{number}" for number in count(1))
    return dict(zip((name for name in used if name in constants), numbered, strict=False)) | dict(
        zip((name for name in used if name in parameters), parameter_names(), strict=False)
    )
