"""Several equations as a user types them: rates, first values, and what the y columns measure."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Dataset, boxes_of
from manyview.data.roles.columns import Mentioned
from manyview.errors import UserError, listed, unknown_name
from manyview.expression import tree as trees
from manyview.expression.evaluate import evaluate
from manyview.expression.formula import check_compilable, check_size
from manyview.expression.system import System
from manyview.expression.tree import Node, Number, Symbol
from manyview.model.driving import check_within_course, state_in_compartment
from manyview.model.names import quoted
from manyview.model.parameter import Parameter, Scope
from manyview.model.parser import MAX_LENGTH, parse
from manyview.specifying.formula import inputs_among, parse_with_names
from manyview.specifying.specification import Specification, value_node

_NAME = r"`[^`]+`|[^\W\d]\w*"
_RATE = re.compile(rf"d\s*\(?\s*({_NAME})\s*\)?\s*/\s*d\s*({_NAME})|({_NAME})'")
_FIRST = re.compile(rf"({_NAME})\s*\(\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\)")
_SCALE = re.compile(rf"[fF]\s*\(\s*({_NAME})\s*\)")
_EQUATION = re.compile(r"(?:`[^`]*`|[^;\n])+")
_SIDES = re.compile(r"((?:`[^`]*`|[^=`])*)=(.*)", re.S)
_FAR = 3.0  # times their span, from which times count from the first and not from 0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Equations:
    """The right sides as typed, by their subjects."""

    time: str | None
    rates: Mapping[str, str]
    firsts: Mapping[str, str]
    origin: float | None
    others: Mapping[str, str]  # outputs, and names for parts
    bare: Sequence[str]  # without a subject
    scales: Mapping[str, str]  # of the doses to a state
    has_semicolon: bool = False

    @classmethod
    def of(cls, text: str) -> "Equations":
        if len(text) > MAX_LENGTH:
            parse(text)
        rates, firsts, others = dict[str, str](), dict[str, str](), dict[str, str]()
        times, origins, bare = set[str](), set[float](), []
        for equation in filter(str.strip, _EQUATION.findall(text)):
            if not (sides := _SIDES.fullmatch(equation)):
                bare.append(equation)
                continue
            subject, known = sides[1].strip(), others
            if rate := _RATE.fullmatch(subject):
                subject, known = rate[1] or rate[3], rates
                times |= {rate[2].strip("`")} if rate[2] else set()
            elif first := _FIRST.fullmatch(subject):
                subject, known = first[1], firsts
                origins.add(float(first[2]))
            elif re.match(r"d\^?2|\w+''", subject) and re.search("[/']", subject):
                raise UserError(
                    f"{subject} is of second order. Give the rate a name of its own, as in "
                    '"dx/dt = v; dv/dt = -k*x".'
                )
            if (subject := subject.strip("`")) in known:
                raise UserError(f"{subject} has two equations. Keep one.")
            known[subject] = sides[2]
        if len(times) > 1:
            raise UserError(f"The rates are in {listed(sorted(times))}. They need one time.")
        if len(origins) > 1:
            raise UserError("All first values must be at one time.")
        firsts = {name: text for name, text in firsts.items() if text.strip(" `") != f"{name}_0"}
        firsts |= {name: others.pop(f"{name}_0") for name in rates if f"{name}_0" in others}
        scaled = {found[1].strip("`"): key for key in others if (found := _SCALE.fullmatch(key))}
        scales = {name: others.pop(key) for name, key in scaled.items() if name in rates}
        time, origin = min(times, default=None), min(origins, default=None)
        return cls(time, rates, firsts, origin, others, bare, scales, ";" in text)

    @property
    def are_several(self) -> bool:
        """Or else they are one plain formula, which may run over several lines."""
        return bool(self.rates) or len(self.others) > 1 or self._ends_with_a_bare_formula

    @property
    def _ends_with_a_bare_formula(self) -> bool:
        """As in "z = x/a; b*z"."""
        return self.has_semicolon and bool(self.others) and len(self.bare) == 1

    @property
    def mentioned(self) -> Mentioned:
        of_course = [*self.rates.values(), *self.firsts.values(), *self.scales.values()]
        drivers = _words_in(of_course)
        for _ in self.others:  # through the names for parts
            drivers = _words_in([*of_course, *(self.others.get(word, "") for word in drivers)])
        time = (self.time or "t") if self.rates else None
        words = _words_in([*of_course, *self.others.values()])
        return Mentioned(time, [*self.rates, *self.others], words, drivers)


def _words_in(sides: Sequence[str]) -> list[str]:
    return [*dict.fromkeys(word.strip("`") for side in sides for word in re.findall(_NAME, side))]


def specified(
    text: str, dataset: Dataset, dosed: str | None = None, in_order: bool = False
) -> Specification:
    """A formula or a system. `in_order`, y columns of other names are its first states."""
    equations = Equations.of(text) if re.search("[;=]", text) else None
    if dataset.dose_column and not (equations and equations.rates):
        raise UserError('--dose adds to a state, so it needs a rate law, such as "dA/dt = -k*A".')
    if not dataset.outputs and not (equations and equations.are_several):
        return Specification.of_formula(text, dataset.inputs, dataset.output)
    return _Assembly(equations or Equations.of(text), dataset, in_order).specification(dosed)


def origin_of(dataset: Dataset) -> float:
    """The time of the first values, unless the user says."""
    times = [*boxes_of(dataset.views)[:, :, 0].ravel()] if dataset.views else [0.0]
    events = [periods[0].first_event for periods in dataset.schedules.values()]
    times += [time for time in events if time < math.inf]
    return 0.0 if 0 <= min(times) <= _FAR * np.ptp(times) else float(min(times))


def scheduled(system: System, dataset: Dataset, dosed: str | None) -> System:
    """With the dataset's doses and held inputs. `dosed` is the state that the user has named."""
    if not dataset.has_schedules:
        return system
    for view, periods in dataset.schedules.items():
        check_within_course(system, view, periods)
    return replace(
        system,
        dosed=_dosed_state(system.states, dataset, dosed) if dataset.dose_column else None,
        held=tuple(map(dataset.inputs.index, dataset.held)),
        schedule_place=dataset.schedule_place,
        schedules=dataset.schedules,
    )


def _dosed_state(states: Sequence[str], dataset: Dataset, asked: str | None) -> int:
    """The one asked for, or else the table's CMT, the one of the column's name, or the first."""
    if asked is not None and asked not in states:
        raise unknown_name("state to dose", asked, states)
    if asked is None and dataset.dosed and states[1:]:
        asked = state_in_compartment(states, dataset.dosed)
        if asked is None:
            raise UserError(
                f"The doses have CMT {dataset.dosed}, which is none of the states, "
                f"{listed(states)}. Name theirs with --dose {dataset.dose_column}=STATE."
            )
    return states.index(asked or _meant_by(dataset.dose_column or "", states) or states[0])


def starts_empty(system: System, dataset: Dataset) -> bool:
    """Whether nothing of what is dosed is there before the doses."""
    firsts = (periods[0].doses for periods in dataset.schedules.values())
    return dataset.starts_empty or all(doses and doses[0].time == system.origin for doses in firsts)


class _Assembly:
    def __init__(self, equations: Equations, dataset: Dataset, in_order: bool) -> None:
        self.dataset, self.equations, self.in_order = dataset, equations, in_order
        self.outputs = dataset.outputs or (dataset.output,)
        self.others = dict(equations.others)
        if len(equations.bare) == len(self.outputs) and not (equations.rates or self.others):
            self.others = dict(zip(self.outputs, equations.bare, strict=True))
        elif (
            equations.are_several
            and not equations.rates
            and len(equations.bare) == len(self.outputs) == 1
            and _meant_by(self.outputs[0], [*self.others]) is None
        ):
            self.others[self.outputs[0]] = equations.bare[0]
        elif equations.bare:
            raise UserError(
                f"Say what {equations.bare[0].strip()!r} is equal to, as in "
                f'"{quoted(self.outputs[0])} = ..." or "d{quoted(self.outputs[0])}/dt = ...". '
                "Each y column needs an equation, and semicolons part them."
            )
        for name in equations.firsts.keys() - equations.rates.keys():
            raise UserError(f"{name} has a first value, but no equation. Add d{name}/dt = ...")
        for name in self.others.keys() & {*dataset.inputs} if not equations.rates else ():
            raise UserError(f"{name} is an input, so it can't be defined too. Use another name.")
        for name in self.others.keys() & equations.rates.keys():
            raise UserError(f"{name} has both a rate and a formula. Keep one.")
        self.symbols = dict(
            zip(dataset.inputs, trees.input_names(len(dataset.inputs)), strict=True)
        )
        self.states = dict(
            zip(equations.rates, trees.state_names(len(equations.rates)), strict=True)
        )
        self.used: dict[str, Node] = {}  # the names for parts, the innermost first

    def specification(self, dosed: str | None) -> Specification:
        equations, dataset = self.equations, self.dataset
        outputs = [self._output(*one) for one in enumerate(self.outputs)]
        rates = {name: self._tree(text) for name, text in equations.rates.items()}
        firsts = [self._first(name) for name in rates]
        scales = {
            name: self._stateless(text, f"f({name})") for name, text in equations.scales.items()
        }
        for name in self.others.keys() - self.used.keys():
            raise UserError(
                f"Nothing uses the equation for {name}, and it is none of the y columns "
                f"({listed(self.outputs)}). Name it with --y, or leave it out."
            )
        if not rates and not dataset.outputs:
            return self._plain(outputs[0])
        origin = origin_of(dataset) if equations.origin is None else equations.origin
        system = System.made_of(
            self.symbols[dataset.inputs[0]], rates, firsts, outputs, origin * bool(rates)
        )
        system = scheduled(system, dataset, dosed)
        for name, scale in scales.items():
            if system.dosed is None or system.states[system.dosed] != name:
                raise UserError(f"f({name}) scales the doses to {name}. Give --dose COL={name}.")
            system = system.with_dose_scale(scale)
        check_steady(system, dataset)
        check_compilable(system, "A rate law, or a law of several y columns,")
        spec = Specification(system)
        for name in {*spec.names} & {*dataset.unused}:
            logger.warning(
                "%r is fitted as a value, although the data have such a column. If it is a state, "
                "give it an equation.",
                name,
            )
        shared = [name for name in spec.names if trees.role(name) == "constant"]
        return spec.sharing(shared).declaring(self._known_firsts(system))

    def _plain(self, tree: Node) -> Specification:
        """One formula, which keeps its definitions."""
        if not trees.varies(tree):
            inputs = ", ".join(map(quoted, self.dataset.inputs))
            raise UserError(f"The formula uses no input. Write a column's name: {inputs}.")
        spec = Specification(tree, definitions=dict([*self.used.items()][:-1]))
        return spec.sharing([name for name in spec.names if trees.role(name) == "constant"])

    def _output(self, place: int, column: str) -> Node:
        subjects = [*self.others, *self.states]
        if (subject := _meant_by(column, subjects)) is not None:
            return self._resolved(subject, ())
        if not self.states and not self.dataset.outputs:  # the last line, whatever it is called
            return self._resolved(subjects[-1], ())
        if self.in_order and place < len(subjects):
            return self._resolved(subjects[place], ())
        name = quoted(without_unit(column))
        forms = f"d{name}/dt = ..., or {name} = ..." if self.states else f"{name} = ..."
        raise UserError(
            f"The y column {column!r} has no equation, and those for {listed(subjects)} don't say "
            f"what it is. Write {forms}"
        )

    def _first(self, state: str) -> Node:
        if state not in self.equations.firsts:
            return value_node(f"{state}_0")
        return self._stateless(self.equations.firsts[state], f"The first value of {state}")

    def _stateless(self, text: str, subject: str) -> Node:
        tree = self._tree(text)
        if any(trees.role(name) == "state" for name in trees.symbols(tree)):
            first = next(iter(self.states))
            raise UserError(f"{subject} can't use a state. Use a first value, like {first}_0.")
        return tree

    def _tree(self, text: str, within: Sequence[str] = ()) -> Node:
        given = self.dataset.given_inputs
        tree = parse_with_names(text, [*given, *self.outputs, *self.states, *self.others])
        typed = [name for name in trees.symbols(tree) if name not in (*self.states, *self.others)]
        columns = dict(zip(trees.input_names(len(given)), given, strict=True))
        inputs = {name: columns[one] for name, one in inputs_among(typed, given).items()}
        inputs |= {self.equations.time or "t": given[0]} if self.states else {}
        return trees.substitute(
            tree,
            {
                name: Symbol(self.symbols[inputs[name]])
                if name in inputs and name in typed
                else self._resolved(name, within)
                for name in trees.symbols(tree)
            },
        )

    def _resolved(self, name: str, within: Sequence[str]) -> Node:
        if name in self.states:
            return Symbol(self.states[name])
        if name in within:
            through = within[within.index(name) + 1 :]
            raise UserError(
                f"The equation for {name} depends on {name} itself"
                + (f", through {listed(through)}." if through else ".")
            )
        if name in self.others:
            if name not in self.used:
                tree = self._tree(self.others[name], [*within, name])
                check_size(tree)
                self.used[name] = tree
            return self.used[name]
        if name.endswith("_0") and name[:-2] in self.equations.firsts:
            return self._tree(self.equations.firsts[name[:-2]], [*within, name])
        if not self.in_order and name in (*self.outputs, *map(without_unit, self.outputs)):
            raise UserError(f"{name} is used, but has no equation. Add d{quoted(name)}/dt = ...")
        return Number(math.pi) if name == "pi" else value_node(name)

    def _known_firsts(self, system: System) -> list[Parameter]:
        """0, for the states that a dose starts, and for one that nothing measured depends on."""
        telling = {
            name for one in (*system.outputs, *system.dose_scale) for name in trees.symbols(one)
        }
        for _ in system.states:
            for symbol, *parts in zip(
                self.states.values(), system.rates, system.firsts, strict=True
            ):
                if symbol in telling:
                    telling |= {name for part in parts for name in trees.symbols(part)}
        empty = _filled_by_doses(system) if starts_empty(system, self.dataset) else set()
        return [
            Parameter(f"{name}_0", Scope.FIXED, start=0.0)
            for place, name in enumerate(self.states)
            if name not in self.equations.firsts
            if f".{name}_0" not in telling or place in empty
        ]


@np.errstate(all="ignore")
def _filled_by_doses(system: System) -> set[int]:
    """The dosed state, and those that stay empty until it flows into them."""
    if system.dosed is None:
        return set()
    states, random = trees.state_names(len(system.states)), np.random.default_rng(0)
    names = sorted({name for rate in system.rates for name in trees.symbols(rate)})
    values = dict(zip(names, random.uniform(0.5, 1.5, len(names)), strict=True))

    def moving(filled: set[int]) -> set[int]:
        known = values | {name: np.float64(at in filled) for at, name in enumerate(states)}
        return {at for at, rate in enumerate(system.rates) if evaluate(rate, known) != 0}

    filled, by_themselves = {system.dosed}, moving(set())
    for _ in states:
        filled |= moving(filled) - by_themselves
    return filled


def check_steady(system: System, dataset: Dataset) -> None:
    for place in system.steady_inputs:
        for view in (one for one in dataset.views if np.ptp(one.X[:, place])):
            name = dataset.inputs[place]
            raise UserError(
                f"{name} changes within view {view.name!r}, but was taken to be constant. Fit the "
                f"law afresh, with {name} as the name of an input's column."
            )


def _meant_by(column: str, subjects: Sequence[str]) -> str | None:
    """As typed, or else without its unit, or else in any letter case."""
    bare = without_unit(column)
    for is_meant in (column.__eq__, bare.__eq__, lambda one: one.casefold() == bare.casefold()):
        if found := [one for one in subjects if is_meant(one)]:
            return found[0]
    return None
