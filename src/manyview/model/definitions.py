"""A formula in several lines, with names for its parts. A model's tree has them written out."""

from collections.abc import Mapping
from typing import NamedTuple

from manyview.expression.tree import Call, Node, Symbol, replace_part, symbols


class Line(NamedTuple):
    name: str | None  # or None for the last, which gives y
    tree: Node


def part_symbol(name: str) -> str:
    """It stands for a definition in later lines, and can't be mistaken for a value."""
    return f":{name}"


def lines_of(tree: Node, definitions: Mapping[str, Node]) -> list[Line]:
    """The definitions that the tree holds, each in terms of those before it, and then the rest."""
    lines = [*(Line(name, part) for name, part in definitions.items()), Line(None, tree)]
    for place in range(len(definitions)):
        name, part = lines[place]
        if isinstance(part, Call) and name:
            symbol = Symbol(part_symbol(name))
            lines[place + 1 :] = [
                Line(later, replace_part(whole, part, symbol))
                for later, whole in lines[place + 1 :]
            ]
    kept = lines[-1:]
    for line in lines[-2::-1]:
        if any(part_symbol(line.name or "") in symbols(later.tree) for later in kept):
            kept.insert(0, line)
    return kept
