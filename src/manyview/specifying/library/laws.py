"""The library's entries, and users' own files of them."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from os import PathLike
from pathlib import Path
from typing import Any

from manyview.core.files import check_format, read_bytes
from manyview.core.headers import without_unit
from manyview.core.views import OUTPUT_INPUT, Dataset
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.expression.system import has_rates
from manyview.expression.tree import input_names
from manyview.model.parameter import Bounds
from manyview.specifying.equations import Equations, specified
from manyview.specifying.formula import read_derived
from manyview.specifying.specification import Specification

MAX_BYTES = 2_000_000
_DEEPEST = 20
FORMAT = 1

_BUILT_IN = "laws.yaml", "accepted.yaml", "rates.yaml"
_KEYS = ("formula", "field", "source", "aliases", "inputs", "values", "derived")
_QUANTITY_KEYS = ("meaning", "range", "typical", "log")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Quantity:
    meaning: str = ""
    range: Bounds = (-math.inf, math.inf)  # in which the law deserves its name
    typical: Bounds | None = None  # for simulations
    log: bool = False  # whether typical values spread evenly over decades


@dataclass(frozen=True)
class NamedLaw:
    name: str
    formula: str
    fields: Sequence[str]
    aliases: Sequence[str]
    inputs: Mapping[str, Quantity]
    values: Mapping[str, Quantity]
    spec: Specification
    derived: Mapping[str, str]  # what is usually reported, from its values
    source: str = ""  # where it was published

    @property
    def is_built_in(self) -> bool:
        return any(law is self for law in _built_in())

    @property
    def has_rates(self) -> bool:
        return has_rates(self.spec.tree)

    def for_dataset(self, dataset: Dataset, dosed: str | None = None) -> Specification:
        """A rate law's states are the y columns of their names, or else those in order."""
        if not self.has_rates:
            if dataset.outputs or dataset.dose_column:
                raise UserError(
                    f"The law {self.name} is no rate law, so it has one y and no doses."
                )
            return self.for_columns(dataset.inputs)
        if len(dataset.given_inputs) != len(self.inputs):
            raise UserError(
                f"The law {self.name} takes {listed([*self.inputs])}. Name only that with --x."
            )
        spec = specified(self.formula, dataset, dosed, in_order=True)
        return spec.declaring(
            replace(spec[name], bounds=self.spec[name].bounds) for name in spec.parameters
        )

    def in_order(self, columns: Sequence[int]) -> Specification:
        """With each of its inputs taken from that column."""
        ours = input_names(len(columns))
        return self.spec.with_inputs(ours, [ours[column] for column in columns])

    def for_columns(self, columns: Sequence[str]) -> Specification:
        """By the law's own names, or by a word of their meanings, or else in order."""
        if len(columns) != len(self.inputs):
            described = ", ".join(f"{name} ({one.meaning})" for name, one in self.inputs.items())
            raise UserError(
                f"The law {self.name} takes {counted(len(self.inputs), 'input')}: {described}. The "
                f"data have {', '.join(columns)}. Name the ones to use, in that order (--x)."
            )
        bare = [without_unit(column) for column in columns]
        if {*bare} == {*self.inputs}:
            return self.in_order([*map(bare.index, self.inputs)])
        meanings = [one.meaning.casefold() for one in self.inputs.values()]
        order = max(
            permutations(range(len(bare))),
            key=lambda order: sum(
                len(bare[column]) > 2 and bare[column].casefold() in meaning
                for column, meaning in zip(order, meanings, strict=True)
            ),
        )
        if len(order) > 1:
            pairs = zip(order, meanings, strict=True)
            logger.info(
                "%s takes %s.", self.name, listed([f"{columns[at]} as {one}" for at, one in pairs])
            )
        return self.in_order(order)

    def mentions(self, word: str) -> bool:
        meanings = [one.meaning for one in (*self.inputs.values(), *self.values.values())]
        texts = self.name, *self.fields, *self.aliases, *self.values, *meanings
        starts = (text[at.start() :] for text in texts for at in re.finditer(r"\b\w", text))
        return any(_folded(text).startswith(_folded(word)) for text in starts)


def load_library(files: Sequence[str | PathLike[str]] | str = ()) -> list[NamedLaw]:
    """The plain formulas."""
    return [law for law in every_law(files) if not law.has_rates]


def every_law(files: Sequence[str | PathLike[str]] | str = ()) -> list[NamedLaw]:
    """A user's laws come first, and replace ours of the same name."""
    own = [
        law
        for file in ([files] if isinstance(files, str | PathLike) else files)
        for law in _read(Path(file))
    ]
    laws: dict[str, NamedLaw] = {}
    for law in (*own, *_built_in()):
        laws.setdefault(_folded(law.name), law)
    return list(laws.values())


def find_named(name: str, laws: Sequence[NamedLaw]) -> NamedLaw:
    by_name = {law.name: law for law in laws}
    by_name |= {alias: law for law in laws[::-1] for alias in law.aliases if alias not in by_name}
    for spelling, law in by_name.items():
        if _folded(spelling) == _folded(name):
            return law
    hint = str(unknown_name("law", name, by_name)).partition(" Valid choices")[0]
    raise UserError(f"{hint} `manyview laws` lists them.")


def _folded(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


@cache
def _built_in() -> list[NamedLaw]:
    return [law for name in _BUILT_IN for law in built_in_from(name)]


@cache
def built_in_from(file: str) -> list[NamedLaw]:
    return _read(Path(__file__).with_name(file))


def _read(path: Path) -> list[NamedLaw]:
    import yaml  # here, since the 2018 study's env runs the regressor without it

    text, loader = read_bytes(path, MAX_BYTES), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        _check_extent(yaml.parse(text, loader))
        content = yaml.load(text, loader)
        check_format(content, "file of laws", FORMAT)
        return [
            _law(str(name), entry) for name, entry in _mapping(content.get("laws"), "laws").items()
        ]
    except (yaml.YAMLError, UserError) as error:
        raise UserError(f"{path}: {error}") from error


def _check_extent(events: Iterable[Any]) -> None:
    """With each alias written out, since a few nested ones stand for billions of values."""
    sizes, unfinished, total = dict[str, int](), list[tuple[str, int]](), 0
    for event in events:
        kind = type(event).__name__
        if kind in ("SequenceStartEvent", "MappingStartEvent"):
            unfinished.append((event.anchor, total))
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            anchor, start = unfinished.pop()
            sizes[anchor] = total - start
        total += sizes.get(event.anchor, 1) if kind == "AliasEvent" else 1
        if total > MAX_BYTES or len(unfinished) > _DEEPEST:
            raise UserError("It nests or repeats more than a file of laws may.")


def _law(name: str, entry: Any) -> NamedLaw:
    try:
        entry = _mapping(entry, "A law", _KEYS)
        inputs, values = (
            {
                str(key): _quantity(one, key)
                for key, one in _mapping(entry.get(part, {}), part).items()
            }
            for part in ("inputs", "values")
        )
        if not isinstance(entry.get("formula"), str) or not inputs:
            raise UserError("It needs a formula and its inputs.")
        spec = _specification(entry["formula"], [*inputs])
        for stray in values.keys() - {*spec.names}:
            raise unknown_name("value", stray, spec.names)
        derived = {
            str(key): str(one) for key, one in _mapping(entry.get("derived", {}), "derived").items()
        }
        read_derived(derived, spec.names)
    except UserError as error:
        raise UserError(f"law {name!r}: {error}") from error
    values = dict.fromkeys(spec.names, Quantity()) | values
    spec = spec.declaring(replace(spec[key], bounds=one.range) for key, one in values.items())
    fields, aliases = _names(entry.get("field")), _names(entry.get("aliases"))
    source = str(entry.get("source") or "")
    return NamedLaw(name, entry["formula"], fields, aliases, inputs, values, spec, derived, source)


def _specification(formula: str, inputs: Sequence[str]) -> Specification:
    if "=" not in formula or not (equations := Equations.of(formula)).rates:
        return Specification.of_formula(formula, inputs, "y")
    outputs = (*(equations.others or equations.rates),)
    marked = (inputs[0], *([OUTPUT_INPUT] if outputs[1:] else []), *inputs[1:])
    return specified(
        formula, Dataset((), marked, outputs[0], outputs=outputs if outputs[1:] else ())
    )


def _names(given: Any) -> list[str]:
    """From a list, a single name or nothing."""
    return [*map(str, given if isinstance(given, list) else [given])] if given else []


def _quantity(entry: Any, name: object) -> Quantity:
    entry = (
        {"meaning": entry}
        if isinstance(entry, str)
        else _mapping(entry or {}, str(name), _QUANTITY_KEYS)
    )
    ends = {key: _ends(entry[key], name) for key in ("range", "typical") if key in entry}
    return Quantity(str(entry.get("meaning", "")), **ends, log=bool(entry.get("log")))


def _ends(given: Any, name: object) -> Bounds:
    try:
        low, high = map(float, given if isinstance(given, list) else ())
    except (TypeError, ValueError):
        low = high = math.nan
    if not low <= high:
        raise UserError(f"{name} needs a low and a high number, like [0, .inf], not {given!r}.")
    return low, high


def _mapping(given: Any, what: str, keys: Sequence[str] = ()) -> dict[Any, Any]:
    if not isinstance(given, dict):
        raise UserError(f"{what} must be a mapping of names.")
    for key in given if keys else ():
        if key not in keys:
            raise unknown_name("key", key, keys)
    return given
