"""What a user says of a formula's values: which are shared or fixed, their starts and bounds."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from manyview.core.views import Dataset
from manyview.errors import UserError, unknown_name
from manyview.expression.algebra import factors_of, is_call, terms_of
from manyview.expression.system import System
from manyview.expression.tree import Node, Symbol, role, symbols, walk
from manyview.model.parameter import UNBOUNDED, Bounds, Parameter, Prior, Scope
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

_FORMS = {
    "--distribution": "NAME=log or NAME=normal",
    "--prior": "NAME=MEAN:SD, such as k=0.5:0.1",
    "--bound": "NAME=LO:HI, such as k=0:inf",
    "--derive": "NAME=EXPR, such as half=log(2)/k",
}


def as_declared(
    spec: Specification, options: FitOptions, others: Collection[str] = ()
) -> Specification:
    """`others` are names that may be meant for another law."""
    starts = {
        name: _finite(one, "--start", name) for name, one in named_pairs(options.start, "--start")
    }
    fixed = {name: _finite(one, "--fix", name) for name, one in named_pairs(options.fix, "--fix")}
    priors = _priors(options, {key: fixed.pop(key) for key in [*fixed] if "@" in key})
    bounds = {name: _bounds(one, name) for name, one in named_pairs(options.bound, "--bound")}
    shared = [one.partition("=")[0].strip() for one in options.shared]
    distributions = dict(named_pairs(options.distribution, "--distribution"))
    for name in (*shared, *distributions, *starts, *fixed, *bounds, *priors):
        if name not in (*spec.names, *others):
            raise unknown_name("value of the formula", name, [*spec.names, *others])
    for name in starts.keys() & fixed.keys():
        raise UserError(f"{name} is fixed, so it takes no --start.")
    declared, positive = [], rate_constants(spec) if options.law is None else set()
    for name in spec.names:
        one = spec.sharing(options.shared)[name]
        if name in fixed:  # a named law's own range gives way to a fixed value, but not to a start
            one = Parameter(name, Scope.FIXED, start=fixed[name])
        elif name in starts and one.scope is Scope.FIXED:  # a first value that is 0 by default
            one = Parameter(name, Scope.SHARED if name in options.shared else Scope.OWN)
        is_signed = (
            min(starts.get(name, 0), fixed.get(name, 0)) < 0 or distributions.get(name) == "normal"
        )
        if name in positive and one.bounds == UNBOUNDED and not is_signed:
            one = replace(one, bounds=(0.0, math.inf))
        one = replace(one, bounds=bounds.get(name, one.bounds), start=starts.get(name, one.start))
        if one.start is not None and not one.bounds[0] <= one.start <= one.bounds[1]:
            low, high = one.bounds
            raise UserError(f"{name}={one.start:g} lies outside its bounds, {low:g} to {high:g}.")
        declared.append(_with_priors(one, priors.get(name, [])))
    return spec.declaring(declared)


def _priors(options: FitOptions, pins: Mapping[str, float]) -> dict[str, list[Prior]]:
    """By name. Those for one view come after those for all."""
    given = [
        (key, *_mean_and_deviation(text, key))
        for key, text in named_pairs(options.prior, "--prior")
    ]
    given += [(key, value, 0.0) for key, value in pins.items()]
    priors: dict[str, list[Prior]] = {}
    for key, mean, deviation in sorted(given, key=lambda entry: "@" in entry[0]):
        name, sign, view = (part.strip() for part in key.partition("@"))
        priors.setdefault(name, []).append(Prior(mean, deviation, view if sign else None))
    return priors


def _mean_and_deviation(given: Any, name: str) -> tuple[float, float]:
    match given.split(":") if isinstance(given, str) else given:
        case [mean, deviation] if (
            math.isfinite(_number(mean)) and 0 < _number(deviation) < math.inf
        ):
            return float(mean), float(deviation)
    raise UserError(
        f"The prior of {name} must be a mean and a standard deviation above 0, like 0.5:0.1, "
        f"and not {given!r}. To hold a value, use --fix."
    )


def _with_priors(parameter: Parameter, priors: Sequence[Prior]) -> Parameter:
    name, (low, high) = parameter.name, parameter.bounds
    for prior in priors:
        if parameter.scope is Scope.FIXED:
            raise UserError(
                f"{name} is fixed in all views, so it takes no prior and no other --fix."
            )
        if prior.view is not None and parameter.scope is not Scope.OWN:
            raise UserError(f"All views share {name}, so leave out @{prior.view}.")
        if not prior.deviation and not low <= prior.mean <= high:
            raise UserError(f"{name}={prior.mean:g} lies outside its bounds, {low:g} to {high:g}.")
    return replace(parameter, priors=tuple(priors))


def check_priors(
    spec: Specification, dataset: Dataset, options: FitOptions, is_pooled: bool
) -> None:
    """Refuses those that would be ignored."""
    views = [view.name for view in dataset.views]
    for name in (name for name in spec.names if spec[name].priors):
        for view in {prior.view for prior in spec[name].priors if prior.view is not None} - {
            *views
        }:
            raise unknown_name("view", view, views)
        obstacles = {
            "a population": is_pooled,
            f"--shared {name}=COL": name in options.shared_within,
            "--covariance": options.covariance is not None,
            "--aggregation": options.aggregation is not None,
        }
        for obstacle in (obstacle for obstacle, is_there in obstacles.items() if is_there):
            raise UserError(f"--prior, and --fix in one view, don't go with {obstacle}.")


def rate_constants(spec: Specification) -> set[str]:
    """The values that multiply or divide a state in a rate, as the k and K of -k*x*(1 - x/K) do.

    Rates that spell out a minus sign mean these to be positive. Rates that have none, such as
    N*(r + a*N), leave the signs to their values.
    """

    def within(node: Node) -> Iterator[str]:
        for _, term in terms_of(node):
            factors = [factor for _, factor in factors_of(term)[1]]
            if not any(role(name) == "state" for name in symbols(term)):
                continue
            for factor in factors:
                if isinstance(factor, Symbol) and factor.name.startswith("."):
                    yield factor.name[1:]
                elif is_call(factor, "add", "sub"):
                    yield from within(factor)

    rates = spec.tree.rates if isinstance(spec.tree, System) else ()
    has_signs = any(is_call(node, "sub", "neg") for rate in rates for node in walk(rate))
    return {name for rate in rates for name in within(rate)} if has_signs else set()


def named_pairs(given: Any, flag: str) -> list[tuple[str, Any]]:
    """From a mapping, or from texts like NAME=V."""
    if isinstance(given, Mapping):
        return list(given.items())
    pairs: dict[str, str] = {}
    for text in [given] if isinstance(given, str) else given:
        name, sign, value = (part.strip() for part in str(text).rpartition("="))
        if not sign:
            raise UserError(
                f"Give {flag} as {_FORMS.get(flag, 'NAME=V, such as k=0.5')}, and not as {text!r}."
            )
        if name in pairs:
            raise UserError(f"{flag} is given twice for {name}.")
        pairs[name] = value
    return list(pairs.items())


def _number(given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError):
        return math.nan


def _finite(given: Any, flag: str, name: str) -> float:
    if not math.isfinite(value := _number(given)):
        raise UserError(f"{flag} needs a finite number for {name}, like 0.5, and not {given!r}.")
    return value


def _bounds(given: Any, name: str) -> Bounds:
    match given.split(":") if isinstance(given, str) else given:
        case [low, high]:
            low = -math.inf if low in (None, "") else _number(low)
            high = math.inf if high in (None, "") else _number(high)
            if low < high:
                return low, high
    raise UserError(
        f"The bounds of {name} must be a lower and a higher number, like 0:inf, and not {given!r}. "
        "To hold a value, use --fix."
    )
