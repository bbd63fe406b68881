"""How an option of `manyview fit` is declared. The command and the regressor follow from it."""

from dataclasses import field
from typing import Any, Literal, TypeVar

Default = TypeVar("Default")

# What makes the law: our search, another engine's search, the user's formula, or our search
# for a part of that.
Source = Literal["native", "engine", "formula", "template"]

NATIVE_ONLY: tuple[Source, ...] = ("native", "template")
SEARCHES: tuple[Source, ...] = ("native", "engine", "template")
FORMULAS: tuple[Source, ...] = ("formula", "template")
OUR_FITS: tuple[Source, ...] = ("native", "formula", "template")
ALWAYS: tuple[Source, ...] = ("native", "engine", "formula", "template")


def option(
    default: Default, text: str, applies_to: tuple[Source, ...], metavar: str = "", flag: str = ""
) -> Default:
    """A dataclass field. Its flag is its name with dashes, unless `flag` gives another."""
    about: dict[str, Any] = {"help": text, "applies_to": applies_to, "metavar": metavar}
    return field(default=default, metadata=about | {"flag": flag})


def flag_of(declared: Any) -> str:
    return str(declared.metadata["flag"] or f"--{declared.name.replace('_', '-')}")
