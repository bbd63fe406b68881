"""Noise families. Every `Family` with a NAME in this folder is a choice of --errors."""

import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from manyview.core.views import Dataset, View
from manyview.errors import UserError, counted, unknown_name
from manyview.model.families.censored import Censored
from manyview.model.families.counts import Binomial, Counts
from manyview.model.families.family import Family
from manyview.model.families.normal import Constant, Known
from manyview.model.families.scattered import Scattered
from manyview.model.families.student import Student

AUTO = "auto"


@cache
def named_families() -> dict[str, Family]:
    modules = [import_module(f"{__name__}.{one.name}") for one in pkgutil.iter_modules(__path__)]
    kinds = [one for module in modules for one in vars(module).values() if isinstance(one, type)]
    named = {kind.NAME: kind() for kind in kinds if issubclass(kind, Family) and kind.NAME}
    return dict(sorted(named.items()))


def choices() -> list[str]:
    return [AUTO, *(name for name, family in named_families().items() if family.IS_CHOICE)]


def family_named(name: str, learned: Mapping[str, Any] | None = None) -> Family:
    if name not in named_families():
        raise unknown_name("kind of errors", name, choices())
    try:
        return replace(named_families()[name], **(learned or {}))
    except TypeError as error:
        raise UserError(f"The noise {name!r} has no {', '.join(learned or ())}.") from error


def family_for(dataset: Dataset, errors: str, robust: bool) -> Family:
    """The one to start from, for a choice of --errors."""
    if errors not in choices():
        raise unknown_name("kind of errors", errors, choices())
    given = [
        flag
        for flag, column in (
            ("--sigma", dataset.views[0].sigma),
            ("--trials", dataset.views[0].trials),
        )
        if column is not None
    ]
    has_bars = given == ["--sigma"] or dataset.views[0].sigma_x is not None
    if errors == Scattered.NAME and not has_bars:
        raise UserError(f"--errors {errors} adds to error bars, so it needs --sigma or --sigma-x.")
    if given and errors not in (AUTO, Scattered.NAME):
        given.append(f"--errors {errors}")
    if len(given) > 1:
        raise UserError(f"{given[0]} and {given[1]} both give the noise. Keep one.")
    return suited_to(dataset, Constant() if errors == AUTO else family_named(errors), robust)


def suited_to(dataset: Dataset, family: Family, robust: bool) -> Family:
    """With the rows' own sigmas, trials and limits. Refuses data that can't have come from it."""
    first = dataset.views[0]
    if first.sigma_x is not None:
        _check_takes_errors_in_x(first, family, robust)
    if isinstance(family, Scattered) or (first.sigma_x is not None and first.sigma is None):
        is_learned = isinstance(family, Scattered) and family.scatter
        family = family if is_learned else Scattered(_first_scatter(first))
    elif first.sigma is not None or first.trials is not None:
        family = Known() if first.trials is None else Binomial()
    elif isinstance(family, Binomial):
        raise UserError("This law gives the chance of a success, so it needs the --trials.")
    for view in dataset.views:
        if (refused := family.refuses(view.y)).any():
            count = sum(int(family.refuses(one.y).sum()) for one in dataset.views)
            raise UserError(
                f"--errors {family.NAME} can't weigh a {dataset.output} of {family.REFUSED}, which "
                f"{counted(count, 'row')} {'has' if count == 1 else 'have'}, first "
                f"{view.y[refused][0]:.15g} "
                f"{dataset.located(view.X[refused][0], view.name)}. "
                "Correct those cells, or leave out --errors."
            )
    if first.censored is None:
        return Student(family) if robust else family
    if robust or isinstance(family, Counts | Binomial):
        raise UserError(
            f"Cells beyond a limit can't be fitted {'with --robust' if robust else 'as counts'}."
        )
    if all(np.all(view.censored) for view in dataset.views):
        raise UserError(f"Every {dataset.output} is beyond a limit, so there is nothing to fit.")
    return Censored(family)


def _check_takes_errors_in_x(view: View, family: Family, robust: bool) -> None:
    is_normal = isinstance(family, Constant | Known) and view.trials is None
    if robust or view.censored is not None or not is_normal:
        raise UserError(
            "--sigma-x needs normal noise in y: error bars, or a noise that is alike for all rows. "
            "It doesn't go with --robust, --trials, another --errors, or cells beyond a limit."
        )


def _first_scatter(view: View) -> float:
    """Before there is a fit."""
    return float(np.std(view.y) if view.sigma is None else np.median(view.sigma)) or view.scale
