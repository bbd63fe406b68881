"""What the options say of how views are related: levels, groups, conditions and distributions."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Dataset, View, joined
from manyview.data.roles.labels import lookalikes
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.expression.algebra import is_call, operands, terms_of
from manyview.expression.tree import Number, walk
from manyview.model.parameter import UNBOUNDED, Parameter, Scope
from manyview.model.problem import Factors
from manyview.specifying.declared import named_pairs
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node

DISTRIBUTIONS = ("log", "normal")
_FEWEST_VIEWS = 3  # that show a centre and a spread
_MANY_VIEWS = 10  # from which views that are fitted exactly are better pooled

logger = logging.getLogger(__name__)


def is_too_sparse(views: Sequence[View], n_params: int) -> bool:
    """Whether most views leave no row to judge a fit of their own by."""
    lengths = np.array(
        [len(view) if view.censored is None else np.sum(view.censored == 0) for view in views]
    )
    enough = _FEWEST_VIEWS if lengths.min() < n_params else _MANY_VIEWS
    return len(views) >= enough and bool(np.mean(lengths <= n_params) > 0.5)


def is_population(dataset: Dataset, options: FitOptions, n_params: int) -> bool:
    if options.asks_for_population:
        return True
    if is_sparse := not options.aggregation and is_too_sparse(dataset.views, n_params):
        logger.info(
            "Most views have too few rows to be fitted alone, so they are pooled as a population."
        )
    return is_sparse


def by_levels(spec: Specification, dataset: Dataset, options: FitOptions) -> Specification:
    """In which each value of --shared NAME=COL has one coefficient for each level of its column."""
    for column in {*options.level_columns} & {*dataset.conditions}:
        raise UserError(f"{column} can't both have levels and be a condition.")
    return spec.declaring(
        replace(spec[name], scope=Scope.EXPLAINED, by=column)
        for name, column in options.shared_within.items()
        if name in spec.parameters
    )


def as_population(spec: Specification, dataset: Dataset, options: FitOptions) -> Specification:
    """In which each view's own values have become random effects."""
    spec, asked = by_levels(spec, dataset, options), _asked_distributions(options)
    drawn = [name for name in spec.names if spec[name].scope is Scope.OWN]
    for name in sorted(asked.keys() & {*spec.names} - {*drawn}):
        raise UserError(
            f"{name} doesn't differ from view to view, so it has no distribution. Leave out "
            "--distribution for it, or don't share it."
        )
    if options.correlated and len(drawn) == 1 and options.source == "formula":
        raise UserError(
            f"--correlated needs two values that differ by view, and only {drawn[0]} does."
        )
    if not drawn:
        raise UserError(
            "A population needs a value that differs between views, and all are shared."
        )

    def random(name: str) -> Parameter:
        is_logarithm = spec[name].bounds == UNBOUNDED and _is_a_logarithm(name, spec)
        return replace(
            spec[name],
            scope=Scope.RANDOM,
            by=options.group,
            covariates=dataset.conditions,
            distribution=asked.get(name, "normal" if is_logarithm else None),
        )

    _check_views(dataset, random(drawn[0]))
    return spec.declaring(map(random, drawn))


def _check_views(dataset: Dataset, parameter: Parameter) -> None:
    """That they can show the population of this value."""
    labels, group = [view.name for view in dataset.views], parameter.by
    for alike in lookalikes(labels):
        raise UserError(
            f"The labels {listed([*map(repr, alike)])} differ only in case, spacing or a final "
            "period. Spell them alike if they are one view, and further apart if they aren't."
        )
    if not np.ptp(joined(dataset.views).y):
        raise UserError(
            f"{dataset.output} is the same in every row, so there is no population to fit."
        )
    for level, count in Counter(dataset.levels[group].values()).items() if group else ():
        if count < 2:
            raise UserError(
                f"The group {level!r} of {group} has only 1 view. "
                "Leave it out, or join it to another."
            )
    factors = Factors(dataset.levels, dataset.conditions, dataset.units)
    terms = [*factors.terms_of(parameter, dataset.views)]
    if len(labels) < (fewest := max(_FEWEST_VIEWS, len(terms) + 2)):
        raise UserError(
            f"This population needs at least {fewest} views, and "
            f"the data have {counted(len(labels), 'view')}."
        )
    design = factors.design(terms, dataset.views)
    if np.linalg.matrix_rank(design / np.abs(design).max(axis=0)) < len(terms):
        columns = [*dict.fromkeys(term.column for term in terms if term.column)]
        raise UserError(f"The effects of {listed(columns)} can't be told apart in these views.")


def _asked_distributions(options: FitOptions) -> dict[str, str]:
    bounded, asked = dict(named_pairs(options.bound, "--bound")), {}
    for name, text in named_pairs(options.distribution, "--distribution"):
        asked[name] = re.sub("^log.?normal$", "log", str(text).casefold())
        if asked[name] not in DISTRIBUTIONS:
            raise unknown_name(f"distribution of {name}", text, DISTRIBUTIONS)
        if asked[name] == "normal" and name in bounded:
            raise UserError(f"A normal {name} can't keep to a bound. Leave out one of the two.")
    return asked


def _is_a_logarithm(name: str, spec: Specification) -> bool:
    """It stands only as a term of an exponent, as the lk of exp(lk) does."""
    nodes, node = [*walk(spec.tree)], value_node(name)
    exponents = [
        operands(one)[-1]
        for one in nodes
        if is_call(one, "exp") or (is_call(one, "pow") and isinstance(operands(one)[0], Number))
    ]
    return sum(term == node for one in exponents for _, term in terms_of(one)) == nodes.count(node)
