"""Several equations as one tree: the rates of states, and what is measured of them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from manyview.core.schedules import Periods
from manyview.expression.tree import (
    Call,
    Node,
    Number,
    Symbol,
    call,
    input_column,
    role,
    state_names,
    symbols,
)

# The relative error of a step: for a result, for the nodes of a quadrature, and for a start.
EXACT, FAIR, ROUGH = 1e-9, 1e-7, 1e-5


@dataclass(frozen=True, slots=True)
class System(Call):
    """Its states are the symbols Y1, Y2, ... It may have none, and only several outputs.

    Its operands are the time, the rates, the first values, the outputs, and any dose scale. So
    whatever renames, fixes or replaces a formula's values does the same for a system.
    """

    states: tuple[str, ...] = ()  # the user's names
    origin: float = 0.0  # the time of the first values
    dosed: int | None = None  # the state that doses add to
    has_dose_scale: bool = False
    held: tuple[int, ...] = ()  # the places of the inputs that a schedule holds
    schedule_place: int | None = None  # of the input that names each row's schedule
    schedules: Mapping[str, Periods] = field(default_factory=dict, compare=False)  # by view

    @classmethod
    def made_of(
        cls,
        time: str,
        rates: Mapping[str, Node],
        firsts: Iterable[Node],
        outputs: Iterable[Node],
        origin: float = 0.0,
    ) -> "System":
        parts = (Symbol(time), *rates.values(), *firsts, *outputs)
        return cls("system", parts, tuple(rates), origin)

    def of(self, operands: Iterable[Node]) -> "System":
        return replace(self, operands=tuple(operands))

    @property
    def time(self) -> Node:
        return self.operands[0]

    @property
    def rates(self) -> tuple[Node, ...]:
        return self.operands[1 : 1 + len(self.states)]

    @property
    def firsts(self) -> tuple[Node, ...]:
        return self.operands[1 + len(self.states) : 1 + 2 * len(self.states)]

    @property
    def outputs(self) -> tuple[Node, ...]:
        return self.operands[1 + 2 * len(self.states) : len(self.operands) - self.has_dose_scale]

    @property
    def dose_scale(self) -> tuple[Node, ...]:
        """What doses are multiplied by, such as a bioavailability. Empty if that is 1."""
        return self.operands[-1:] if self.has_dose_scale else ()

    def with_dose_scale(self, scale: Node) -> "System":
        return replace(self, operands=(*self.operands, scale), has_dose_scale=True)

    @property
    def state_labels(self) -> dict[str, str]:
        return dict(zip(state_names(len(self.states)), self.states, strict=True))

    @property
    def steady_inputs(self) -> list[int]:
        """The places of those that a solution depends on, and takes to be constant."""
        used = inputs_in([*self.rates, *self.firsts, *self.dose_scale])
        return sorted(used - {0, *self.held})

    @property
    def feeding_back(self) -> list[bool]:
        """Whether each state is in some rate."""
        in_rates = {name for rate in self.rates for name in symbols(rate)}
        return [name in in_rates for name in self.state_labels]

    def shown(self, output: int) -> int | None:
        """The state that an output is, if it is simply one."""
        node = self.outputs[output]
        is_state = isinstance(node, Symbol) and role(node.name) == "state"
        return int(node.name[1:]) - 1 if isinstance(node, Symbol) and is_state else None

    def equations(
        self, outputs: Iterable[str], label_of: Callable[[str], str]
    ) -> Iterator[tuple[str, str, Node]]:
        """Each one's kind, subject and right side, but for those that go without saying."""
        yield from (("rate", *one) for one in zip(self.states, self.rates, strict=True))
        for place, (name, node) in enumerate(zip(outputs, self.outputs, strict=True)):
            state = self.shown(place)
            if state is None or not re.match(rf"{re.escape(self.states[state])}(?!\w)", name, re.I):
                yield "output", name, node
        for name, node in zip(self.states, self.firsts, strict=True):
            if self.origin or not isinstance(node, Symbol) or label_of(node.name) != f"{name}_0":
                yield "first", name, node
        yield from (("scale", self.states[self.dosed or 0], node) for node in self.dose_scale)


def inputs_in(parts: Iterable[Node]) -> set[int]:
    """Their places."""
    return {input_column(name) for part in parts for name in symbols(part) if role(name) == "input"}


def has_rates(tree: Node) -> bool:
    return isinstance(tree, System) and bool(tree.states)


def has_several_outputs(tree: Node) -> bool:
    return isinstance(tree, System) and len(tree.outputs) > 1


def with_empty_states(node: Node) -> Node:
    """A root or a fitted power of a state is 0 once that has run out, as in a draining tank."""
    if not isinstance(node, Call):
        return node
    first, *rest = map(with_empty_states, node.operands)
    is_whole = bool(rest) and isinstance(rest[0], Number) and float(rest[0].value).is_integer()
    is_root = node.operator == "sqrt" or (node.operator == "pow" and not is_whole)
    if is_root and any(role(name) == "state" for name in symbols(first)):
        first = call("max", first, Number(0.0))
    return node.of([first, *rest])
