"""A law in the user's own names, in which values can be shared, tied or replaced."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from manyview.core.views import Floats, View
from manyview.expression import tree as trees
from manyview.expression.text import to_text
from manyview.expression.tree import Node, Number, Symbol
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.parameter import Parameter, Scope
from manyview.model.parser import NO_FUNCTIONS, Functions
from manyview.specifying.formula import read_formula


def value_node(name: str) -> Symbol:
    """A specification's tree marks its values, since a user may call one X or K1."""
    return Symbol(f".{name}")


@dataclass(frozen=True)
class Specification:
    tree: Node
    declared: Mapping[str, Parameter] = field(default_factory=dict)  # the others are plain
    values: Mapping[str, Floats] = field(default_factory=dict)  # in each view, once fitted
    definitions: Mapping[str, Node] = field(default_factory=dict)  # names for parts of the tree
    master: str | None = None  # as in `Names`

    @classmethod
    def of_formula(
        cls, text: str, inputs: Sequence[str], output: str, functions: Functions = NO_FUNCTIONS
    ) -> "Specification":
        tree, labels = read_formula(text, inputs, output, functions)
        scopes = {"parameter": Scope.OWN, "constant": Scope.SHARED}
        symbols = trees.symbol_order(tree)
        return cls(tree)._named(
            {one: Parameter(labels.get(one, one), scopes[trees.role(one)]) for one in symbols}
        )

    @classmethod
    def of_model(cls, model: Model) -> "Specification":
        by_view = [model.values_by_symbol(view) for view in model.parameters]
        values = {
            one.name: np.array([row[symbol] for row in by_view])
            for symbol, one in model.declared.items()
        }
        spec = cls(model.tree, definitions=model.definitions, master=model.names.master)
        return replace(spec._named(model.declared), values=values)

    def _named(self, by_symbol: Mapping[str, Parameter]) -> "Specification":
        nodes = {symbol: value_node(one.name) for symbol, one in by_symbol.items()}
        return self._substituted(nodes).declaring(by_symbol.values())

    def _substituted(self, nodes: Mapping[str, Node]) -> "Specification":
        parts = {name: trees.substitute(part, nodes) for name, part in self.definitions.items()}
        return replace(self, tree=trees.substitute(self.tree, nodes), definitions=parts)

    def __getitem__(self, name: str) -> Parameter:
        return self.declared.get(name) or Parameter(name)

    @cached_property
    def names(self) -> list[str]:
        return [one[1:] for one in trees.symbols(self.tree) if one.startswith(".")]

    @cached_property
    def parameters(self) -> list[str]:
        """Those that differ by view."""
        return [name for name in self.names if self[name].scope.differs_by_view]

    @cached_property
    def constants(self) -> list[str]:
        """Those that are fitted."""
        return [name for name in self.names if self[name].scope is Scope.SHARED]

    @property
    def fixed(self) -> dict[str, float]:
        return {
            name: self[name].start or 0.0 for name in self.names if self[name].scope is Scope.FIXED
        }

    @cached_property
    def symbols(self) -> dict[str, str]:
        """Ours, for each name."""
        own = [f".{name}" for name in self.parameters]
        shared = {f".{name}" for name in self.names} - {*own}
        return {old[1:]: new for old, new in trees.canonical_names(self.tree, shared, own).items()}

    @property
    def by_symbol(self) -> dict[str, Parameter]:
        return {symbol: self[name] for name, symbol in self.symbols.items()}

    @cached_property
    def free_tree(self) -> Node:
        """In our symbols, with numbers for the fixed values."""
        return self._lettered({name: Number(value) for name, value in self.fixed.items()}).tree

    def free_model(self, views: Sequence[View]) -> Model:
        """A value that isn't known yet is 1. One that was each view's own takes their median."""
        table = {name: self.values.get(name, np.ones(len(views))) for name in self.names}
        symbols = [self.symbols[name] for name in self.parameters]
        rows = np.reshape([table[name] for name in self.parameters], (-1, len(views))).T.tolist()
        return Model(
            self.free_tree,
            {self.symbols[name]: _middle(table[name]) for name in self.constants},
            {
                view.name: dict(zip(symbols, row, strict=True))
                for view, row in zip(views, rows, strict=True)
            },
        )

    def model(self, views: Sequence[View], names: Names | None = None) -> Model:
        free, fixed = (
            self.free_model(views),
            {self.symbols[name]: one for name, one in self.fixed.items()},
        )
        labels = {symbol: name for name, symbol in self.symbols.items() if symbol != name}
        lettered = self._lettered({})
        parts = {name: to_text(part) for name, part in lettered.definitions.items()}
        own = Names(symbols=labels, definitions=parts, master=self.master)
        names = (names or Names()).of_law(own)
        return Model(lettered.tree, {**free.constants, **fixed}, free.parameters, names)

    def with_values(self, model: Model) -> "Specification":
        """Those of a fit of `free_tree`."""
        by_view = [model.values_by_symbol(view) for view in model.parameters]
        return replace(
            self,
            values={
                name: np.array([row[self.symbols[name]] for row in by_view])
                for name in self.parameters + self.constants
            },
        )

    def table(self, n_views: int) -> Floats:
        """The values of `free_model`, with a column for each of that tree's symbols."""
        names = {symbol: name for name, symbol in self.symbols.items()}
        table = np.ones((n_views, len(self.parameters) + len(self.constants)))
        for place, name in enumerate(map(names.__getitem__, trees.symbol_order(self.free_tree))):
            if name in self.values:
                column = self.values[name]
                table[:, place] = _middle(column) if name in self.constants else column
        return table

    def with_table(self, table: Floats) -> "Specification":
        """The reverse of `table`."""
        names = {symbol: name for name, symbol in self.symbols.items()}
        columns = zip(trees.symbol_order(self.free_tree), table.T, strict=True)
        return replace(self, values={names[symbol]: column for symbol, column in columns})

    def declaring(self, parameters: Iterable[Parameter]) -> "Specification":
        return replace(self, declared={**self.declared, **{one.name: one for one in parameters}})

    def sharing(self, names: Collection[str]) -> "Specification":
        return self.declaring(
            replace(self[name], scope=Scope.SHARED, by=None, covariates=())
            for name in self.parameters
            if name in names
        )

    def sharing_nothing(self) -> "Specification":
        return self.declaring(replace(self[name], scope=Scope.OWN) for name in self.constants)

    def fixing_constants(self) -> "Specification":
        """At the values that they were fitted to."""
        return self.declaring(
            Parameter(name, Scope.FIXED, start=float(self.values[name][0]))
            for name in self.constants
        )

    def of_views(self, picks: Sequence[int]) -> "Specification":
        return replace(self, values={name: row[list(picks)] for name, row in self.values.items()})

    def numbered(self, prefix: str, taken: Collection[str]) -> "Specification":
        """With its values renamed to the prefix and 1, 2, ..."""
        free = (name for number in count(1) if (name := f"{prefix}{number}") not in taken)
        return self.renamed(dict(zip(self.names, free, strict=False)))

    def renamed(self, new: Mapping[str, str]) -> "Specification":
        new = {name: new.get(name, name) for name in self.names}
        return replace(
            self._substituted({f".{old}": value_node(new[old]) for old in new}),
            declared={name: replace(self[old], name=name) for old, name in new.items()},
            values={name: self.values[old] for old, name in new.items() if old in self.values},
        )

    def with_inputs(self, old: Sequence[str], new: Sequence[str]) -> "Specification":
        moved = {one: Symbol(other) for one, other in zip(old, new, strict=False)}
        return self._substituted(moved)

    def with_part(self, name: str, part: "Specification") -> "Specification":
        """The part takes a value's place."""
        whole = self._substituted({f".{name}": part.tree})
        declared = {**self.declared, **{one: part[one] for one in part.names}}
        if name in part.names:  # it keeps its bounds
            declared[name] = replace(self[name], scope=part[name].scope)
        return replace(whole, declared=declared, values={**self.values, **part.values})

    def _lettered(self, numbers: Mapping[str, Node]) -> "Specification":
        nodes = {name: Symbol(symbol) for name, symbol in self.symbols.items()} | dict(numbers)
        return self._substituted({f".{name}": node for name, node in nodes.items()})


def _middle(values: Floats) -> float:
    return float(values[0] if values.min() == values.max() else np.median(values))
