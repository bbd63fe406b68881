"""How an option of `manyview fit` is declared. The command and the regressor follow from it."""

from dataclasses import field
from typing import Any, Literal, TypeVar

Default = TypeVar("Default")

# What makes the law: our search, another engine's search, or the user's formula.
Source = Literal["native", "engine", "formula"]

NATIVE_ONLY: tuple[Source, ...] = ("native",)
SEARCHES: tuple[Source, ...] = ("native", "engine")
FORMULAS: tuple[Source, ...] = ("formula",)
OUR_FITS: tuple[Source, ...] = ("native", "formula")
ALWAYS: tuple[Source, ...] = ("native", "engine", "formula")


def option(
    default: Default, text: str, applies_to: tuple[Source, ...], metavar: str = "", flag: str = ""
) -> Default:
    """A dataclass field. Its flag is its name with dashes, unless `flag` gives another."""
    about: dict[str, Any] = {"help": text, "applies_to": applies_to, "metavar": metavar}
    return field(default=default, metadata=about | {"flag": flag})


def flag_of(declared: Any) -> str:
    return str(declared.metadata["flag"] or f"--{declared.name.replace('_', '-')}")
