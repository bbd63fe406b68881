"""Turns the declared options of a fit into a command's flags."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from typer import Option

from manyview.core.options import Source, flag_of
from manyview.specifying.options import OF_ONE_FIGURE, FitOptions

Command = TypeVar("Command", bound=Callable[..., None])


def with_options_for_formulas(command: Command) -> Command:
    return with_declared_options(
        command,
        "formula",
        ("aggregation", "template", "derive", "reference", "overlay", "mean_sd", *OF_ONE_FIGURE),
    )


def with_declared_options(
    command: Command, source: Source | None = None, left_out: Sequence[str] = ()
) -> Command:
    """The command takes them as `**chosen`, with None for each that wasn't given."""
    *own, _ = inspect.signature(command).parameters.values()
    hints = get_type_hints(FitOptions)
    declared = [
        one
        for one in fields(FitOptions)
        if source in (None, *one.metadata["applies_to"])
        and one.name not in (*left_out, *(mine.name for mine in own))
    ]
    added = [_parameter(one, hints[one.name]) for one in declared]
    command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    command.__annotations__ |= {one.name: one.annotation for one in added}
    return command


def _parameter(declared: Field[Any], hint: Any) -> inspect.Parameter:
    about, default = declared.metadata, declared.default
    shown = ",".join(default) if isinstance(default, tuple) else default
    flag = Option(
        flag_of(declared),
        help=about["help"] + (f" [default: {shown}]" if shown else ""),
        metavar=about["metavar"] or None,
        show_default=False,
    )
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[_as_typed(hint) | None, flag],
    )


def _as_typed(hint: Any) -> Any:
    """What the command line can hold of this type: a list by repeating the flag, or one value."""
    if Sequence[str] in (hint, *get_args(hint)[:1]):
        return list[str]
    first = (get_args(hint) or (hint,))[0]
    return first if first in (bool, int, float) else str
