"""Learns how the rows scatter, from a fit that assumed they all do alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import View, joined
from manyview.errors import UserError
from manyview.expression.system import has_several_outputs
from manyview.expression.tree import Node
from manyview.fitting.solve.column_noise import by_size, with_noise_by_column
from manyview.fitting.solve.formula_fit import Method, fit_formula, fit_specified, settled
from manyview.fitting.solve.origin import Origin
from manyview.fitting.solve.specification import Specification
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.stats.families.by_column import ByColumn
from manyview.stats.families.counts import Counts
from manyview.stats.families.family import Family
from manyview.stats.families.normal import Constant
from manyview.stats.pattern import serial_correlation
from manyview.stats.scatter import Scatter, unchanging

_CLEARLY = 2.5  # nats, which constant noise gives another family about one time in fifty
_BY_COLUMN = 1.5  # nats beyond one for each column, which is about as rare
_WORTH_A_FIT = 1.0  # nats
_MISFIT = 0.3  # a serial correlation from which residuals show the law's faults, and not the noise
_MOST_VIEWS, _MOST_ROWS = 300, 6000  # that are looked at
_WIDEST = 6.0  # times a variance
_FEWEST_FOR_ROBUST = 15  # spare rows, to tell outliers from noise that grows
_DOUBT = 4.0  # over the spare rows: the share of variance that learning the weights adds
_FAR_OFF = 5.0  # times y


def fit_with_noise(
    spec: Specification, views: Sequence[View], method: Method
) -> tuple[Specification, Method]:
    origin = Origin(spec, views)
    if _may_differ_by_column(spec.tree, method):
        method = replace(method, family=method.family.around(by_size(views)))
    near = fit_specified(origin.near, views, method)
    model, method = with_learned_noise(near.free_model(views), views, method.of(near))
    spec = origin.moved_back(near.with_values(model))
    return spec, method.of(spec)


def with_learned_noise(model: Model, views: Sequence[View], method: Method) -> tuple[Model, Method]:
    """The model is refitted under it. Constant noise stays, unless another is clearly likelier."""
    if not _may_differ_by_column(model.tree, method):
        return _with_one_noise(model, views, method)
    apart = with_noise_by_column(model, views, replace(method, learns_noise=False))
    method = replace(method, family=method.family.around(Constant()))
    common = _with_one_noise(settled(apart[0] if apart else model, views, method), views, method)
    theirs, ours = (
        one.family.log_likelihood(views, curves(fit, views)) - one.family.base.n_learned
        for fit, one in (common, apart or common)
    )
    return apart if apart and ours > theirs + _BY_COLUMN else common


def _may_differ_by_column(tree: Node, method: Method) -> bool:
    is_open = method.learns_noise and isinstance(method.family.base, Constant | ByColumn)
    return is_open and has_several_outputs(tree)


def _with_one_noise(model: Model, views: Sequence[View], method: Method) -> tuple[Model, Method]:
    if not method.learns_noise or not isinstance(method.family.base, Constant | Counts):
        return model, replace(method, learns_noise=False)
    known = replace(method, learns_noise=False)
    if isinstance(method.family.base, Counts):
        scatter = _scatter(model, views)
        return (
            _under(scatter.counts(), model, views, known) if scatter.is_telling else (model, known)
        )
    if not (rough := _scatter(model, views, is_rough=True)).is_telling:
        return model, known
    if method.family.is_robust and rough.freedom.sum() - np.sum(rough.y == 0) < _FEWEST_FOR_ROBUST:
        return model, known
    may_be_counts = method.family == Constant() and Counts().are_plausible(joined(views).y)
    (family, score), plain = rough.best(may_be_counts), rough.score(Constant())
    hinted, leaning = family, score - plain
    if leaning > _WORTH_A_FIT:
        other, trial = _under(family, model, views, known, quickly=True)
        if (scatter := _scatter(other, views)).is_telling:
            family, score = scatter.best(may_be_counts)
            if method.family != Constant():  # outliers and censored rows mislead the scores
                likelihoods = (
                    one.family.log_likelihood(views, curves(fit, views))
                    for one, fit in ((trial, other), (known, model))
                )
                (score, plain), family = likelihoods, trial.family.base
                score -= family.n_learned
            pattern = min(
                serial_correlation(model, views),
                serial_correlation(other, trial.family.working(views, other)),
            )
            if pattern < _MISFIT and (score - plain) * (1 - pattern) / (1 + pattern) > _CLEARLY:
                trial = replace(trial, widening=1 + _DOUBT / scatter.freedom.sum())
                return _under(family, other, views, trial, is_settled=False)
    if method.family != Constant() or (
        serial_correlation(model, views) > _MISFIT and not _sizes_differ(views)
    ):
        return model, known
    if leaning > 0:  # too little to change the weights, but enough to distrust their errors
        known = replace(
            known, widening=1 + min(leaning, 1) * (min(rough.widening(hinted), _WIDEST) - 1)
        )
    return _under(unchanging(rough, _CLEARLY), model, views, known)


def _sizes_differ(views: Sequence[View]) -> bool:
    sizes = [view.scale for view in views]
    return max(sizes) > _FAR_OFF * min(sizes)


def _scatter(model: Model, views: Sequence[View], is_rough: bool = False) -> Scatter:
    measured = [view if view.censored is None else view.take(view.censored == 0) for view in views]
    if sum(map(len, measured)) > _MOST_ROWS:  # so that the order of rows can't change the sample
        measured = [*map(in_own_order, measured)]
    return Scatter(
        model, some_rows(some_views([*filter(len, measured)], _MOST_VIEWS), _MOST_ROWS), is_rough
    )


def _under(
    family: Family,
    model: Model,
    views: Sequence[View],
    method: Method,
    quickly: bool = False,
    is_settled: bool = True,
) -> tuple[Model, Method]:
    if family == method.family.base and is_settled:
        return model, method
    method = replace(method, family=method.family.around(family))
    model = settled(model, views, method, quickly)
    if quickly and method.family.base.HAS_LEVEL and all(view.y.min() > 0 for view in views):
        # Least squares may have chosen a minimum that leaves the lowest rows far off.
        ratios = np.concatenate(curves(model, views)) / np.concatenate([view.y for view in views])
        if np.mean(~((ratios > 1 / _FAR_OFF) & (ratios < _FAR_OFF))) > 0.05:
            with suppress(UserError):
                model = fit_formula(model.tree, views, method, model)
    return model, method
