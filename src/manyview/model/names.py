"""The user's own names for a model's columns and symbols."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from manyview.core.views import Dataset, Marked
from manyview.errors import UserError
from manyview.expression.operators import FUNCTIONS
from manyview.expression.tree import input_column, role

_OPTIONAL = (
    "units",
    "conditions",
    "law",
    "views",
    "origins",
    "outputs",
    "dose",
    "held",
    "definitions",
    "master",
)


@dataclass(frozen=True)
class Names(Marked):
    inputs: tuple[str, ...] = ()
    output: str = "y"
    view: str | None = None  # the columns of views and of uncertainties
    sigma: str | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)  # as typed in a formula
    units: Mapping[str, str] = field(default_factory=dict)  # of the columns that have one
    conditions: tuple[str, ...] = ()  # the last inputs, which are constant within a view
    law: str | None = None  # its name in the library
    views: tuple[str, ...] = ()  # if several columns name the views
    origins: Mapping[str, str] = field(default_factory=dict)  # of dates, by view or under ""
    outputs: tuple[str, ...] = ()  # if there are several, which `output` joins
    dose: str | None = None  # the column of doses
    held: tuple[str, ...] = ()  # the inputs that drive a rate law, and may change within a view
    # Names for parts of the formula, each in the model's symbols, the innermost first.
    definitions: Mapping[str, str] = field(default_factory=dict)
    # Of a master curve: "formula" or "smooth". The first definition is then its argument, and the
    # last the curve itself.
    master: str | None = None

    @property
    def all_outputs(self) -> tuple[str, ...]:
        return self.outputs or (self.output,)

    @property
    def has_schedules(self) -> bool:
        return bool(self.dose or self.held)

    @property
    def view_columns(self) -> tuple[str, ...]:
        return self.views or tuple(filter(None, [self.view]))

    @classmethod
    def of(cls, data: Dataset) -> "Names":
        return cls(
            data.inputs,
            data.output,
            data.view_column,
            data.sigma_column,
            {},
            data.units,
            data.conditions,
            None,
            data.view_columns,
            data.origins,
            data.outputs,
            data.dose_column,
            data.held,
        )

    def of_law(self, other: "Names") -> "Names":
        """These columns, with the other's names for the law's values and parts."""
        return replace(
            self, symbols=other.symbols, definitions=other.definitions, master=other.master
        )

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key not in _OPTIONAL}

    @classmethod
    def from_dict(cls, content: Any) -> "Names":
        match isinstance(content, dict) and vars(cls()) | content:
            case {
                "inputs": [*inputs],
                "output": str(output),
                "view": str() | None as view,
                "sigma": str() | None as sigma,
                "symbols": dict(symbols),
                "units": dict(units),
                "conditions": [*conditions],
                "law": str() | None as law,
                "views": [*views],
                "origins": dict(origins),
                "outputs": [*outputs],
                "dose": str() | None as dose,
                "held": [*held],
                "definitions": dict(definitions),
                "master": str() | None as master,
            } if all(
                isinstance(one, str)
                for one in [
                    *inputs,
                    *symbols.values(),
                    *units.values(),
                    *conditions,
                    *views,
                    *origins.values(),
                    *outputs,
                    *held,
                    *definitions.values(),
                ]
            ):
                return cls(
                    tuple(inputs),
                    output,
                    view,
                    sigma,
                    symbols,
                    units,
                    tuple(conditions),
                    law,
                    tuple(views),
                    origins,
                    tuple(outputs),
                    dose,
                    tuple(held),
                    definitions,
                    master,
                )
        raise UserError("The model's names must be text.")

    def labels(self, symbols: Iterable[str]) -> dict[str, str]:
        """A parameter that shares its name with a column gets a prime."""
        labels = {}
        for symbol in symbols:
            if role(symbol) == "input":
                labels[symbol] = self.inputs[input_column(symbol)] if self.inputs else symbol
                continue
            labels[symbol] = self.symbols.get(symbol, symbol)
            while labels[symbol] in (*self.inputs, *self.all_outputs):
                labels[symbol] += "'"
        return labels


def quoted(name: str) -> str:
    """In backticks, if it would not read as one name inside a formula."""
    return name if name.rstrip("'").isidentifier() and name not in FUNCTIONS else f"`{name}`"
