"""A law in the user's own names, in which values can be shared, tied or replaced."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from manyview.core.views import Floats, View
from manyview.fitting.formula import read_formula
from manyview.model import tree as trees
from manyview.model.inference import Bounds, Inference
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.tree import Node, Number, Symbol


@dataclass(frozen=True)
class Wishes:
    """What a fit should know of a law's values, by our symbols."""

    labels: Mapping[str, str] = field(default_factory=dict)  # the user's, where they differ
    starts: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)  # they are constants of the model
    like: Mapping[str, float] = field(default_factory=dict)  # values whose branch to take


def value_node(name: str) -> Symbol:
    """A sketch's tree marks its values, since a user may call one X or K1."""
    return Symbol(f".{name}")


@dataclass(frozen=True)
class Sketch:
    tree: Node
    shared: frozenset[str] = frozenset()
    values: Mapping[str, Floats] = field(default_factory=dict)  # in each view, once fitted
    starts: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of_formula(cls, text: str, inputs: Sequence[str], output: str) -> "Sketch":
        return cls._of_tree(*read_formula(text, inputs, output))

    @classmethod
    def of_model(cls, model: Model) -> "Sketch":
        sketch, known = (
            cls._of_tree(model.tree, model.names.symbols),
            model.inference or Inference(),
        )
        label = {one: model.names.symbols.get(one, one) for one in trees.symbols(model.tree)}
        by_view = [model.values(view) for view in model.parameters]
        return replace(
            sketch,
            values={label[one]: np.array([row[one] for row in by_view]) for one in by_view[0]},
            bounds={label[one]: ends for one, ends in known.bounds.items() if one in label},
            fixed={
                label[one]: model.constants[one] for one in known.fixed if one in model.constants
            },
        )

    @classmethod
    def _of_tree(cls, tree: Node, labels: Mapping[str, str]) -> "Sketch":
        own = {
            one: labels.get(one, one) for one in trees.symbols(tree) if trees.role(one) != "input"
        }
        shared = frozenset(name for one, name in own.items() if trees.role(one) == "constant")
        return cls(trees.substitute(tree, {one: value_node(own[one]) for one in own}), shared)

    @cached_property
    def names(self) -> list[str]:
        return [one[1:] for one in trees.symbols(self.tree) if one.startswith(".")]

    @property
    def parameters(self) -> list[str]:
        return [name for name in self.names if name not in self.shared and name not in self.fixed]

    @property
    def constants(self) -> list[str]:
        """Those that are fitted."""
        return [name for name in self.names if name in self.shared and name not in self.fixed]

    @cached_property
    def symbols(self) -> dict[str, str]:
        """Ours, for each name."""
        own = [f".{name}" for name in self.parameters]
        shared = {f".{name}" for name in self.names} - {*own}
        return {old[1:]: new for old, new in trees.canonical_names(self.tree, shared, own).items()}

    @property
    def wishes(self) -> Wishes:
        ours = self.symbols
        return Wishes(
            {symbol: name for name, symbol in ours.items() if symbol != name},
            {ours[name]: value for name, value in self.starts.items() if name in ours},
            {
                ours[name]: self.bounds[name]
                for name in self.parameters + self.constants
                if name in self.bounds
            },
            {ours[name]: value for name, value in self.fixed.items() if name in ours},
        )

    @property
    def free_tree(self) -> Node:
        """In our symbols, with numbers for the fixed values."""
        return self._lettered({name: Number(value) for name, value in self.fixed.items()})

    def free_model(self, views: Sequence[View]) -> Model:
        """A value that isn't known yet is 1. One that was each view's own takes their median."""
        table = {name: self.values.get(name, np.ones(len(views))) for name in self.names}
        return Model(
            self.free_tree,
            {self.symbols[name]: float(np.median(table[name])) for name in self.constants},
            {
                view.name: {self.symbols[name]: float(table[name][row]) for name in self.parameters}
                for row, view in enumerate(views)
            },
        )

    def model(self, views: Sequence[View], names: Names | None = None) -> Model:
        free, wishes = self.free_model(views), self.wishes
        names = replace(names or Names(), symbols=wishes.labels)
        return Model(self._lettered({}), {**free.constants, **wishes.fixed}, free.parameters, names)

    def with_values(self, model: Model) -> "Sketch":
        """Those of a fit of `free_tree`."""
        by_view = [model.values(view) for view in model.parameters]
        return replace(
            self,
            values={
                name: np.array([row[self.symbols[name]] for row in by_view])
                for name in self.parameters + self.constants
            },
        )

    def sharing(self, names: Collection[str]) -> "Sketch":
        return replace(self, shared=self.shared | {*names})

    def of_views(self, picks: Sequence[int]) -> "Sketch":
        return replace(self, values={name: row[list(picks)] for name, row in self.values.items()})

    def numbered(self, prefix: str, taken: Collection[str]) -> "Sketch":
        """With its values renamed to the prefix and 1, 2, ..."""
        free = (name for number in count(1) if (name := f"{prefix}{number}") not in taken)
        return self.renamed(dict(zip(self.names, free, strict=False)))

    def renamed(self, new: Mapping[str, str]) -> "Sketch":
        return replace(
            self,
            tree=trees.substitute(self.tree, {f".{old}": value_node(new[old]) for old in new}),
            shared=frozenset(new.get(name, name) for name in self.shared if name in self.names),
            bounds={new.get(name, name): ends for name, ends in self.bounds.items()},
            values={
                new.get(name, name): self.values[name] for name in self.names if name in self.values
            },
        )

    def with_inputs(self, old: Sequence[str], new: Sequence[str]) -> "Sketch":
        moved = {one: Symbol(other) for one, other in zip(old, new, strict=False)}
        return replace(self, tree=trees.substitute(self.tree, moved))

    def with_part(self, name: str, part: "Sketch") -> "Sketch":
        """The part takes a value's place."""
        return replace(
            self,
            tree=trees.substitute(self.tree, {f".{name}": part.tree}),
            shared=self.shared | part.shared,
            values={**self.values, **part.values},
            bounds={**self.bounds, **part.bounds},
        )

    def _lettered(self, numbers: Mapping[str, Node]) -> Node:
        nodes = {name: Symbol(symbol) for name, symbol in self.symbols.items()} | dict(numbers)
        return trees.substitute(self.tree, {f".{name}": node for name, node in nodes.items()})
