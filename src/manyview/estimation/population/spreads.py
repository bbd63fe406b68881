"""Which random effects a population has, and whether they are correlated."""

import math
from dataclasses import replace

import numpy as np

from manyview.core import special
from manyview.core.views import Floats
from manyview.estimation.population.marginal import Hyperparameters, Marginal, marginal_at
from manyview.estimation.population.maximising import (
    SLACK,
    finely_fitted,
    roughly_fitted,
    score_test,
)
from manyview.model.parameter import Scope

_NO_SPREAD, _SURELY_NONE = 0.1, 1e-3  # a variance, in its own standard errors
_NO_LOSS = 0.05  # nats
_USUAL_SPREAD = 0.3  # of a logarithm
_CORRELATED = 0.01  # the p of the test that correlations must pass


def _precisions(point: Marginal) -> Floats:
    """What each view tells of the centre of each random effect."""
    return np.asarray(np.einsum("iiv->iv", point.precision)[point.problem.random])


def revived(point: Marginal) -> Floats:
    """Its L, with no spread so near 0 that it couldn't grow again."""
    least = np.maximum(np.sum(_precisions(point) ** 2, axis=1), 1e-200) ** -0.25
    links = [point.problem.links[place] for place in point.problem.random]
    is_bounded = np.array([link.name != "normal" for link in links], bool)
    least = np.where(is_bounded, np.minimum(least, _USUAL_SPREAD), least)
    root = point.hyper.root.copy()
    np.fill_diagonal(root, np.maximum(np.abs(np.diag(root)), least))
    return root


def without_idle_spreads(point: Marginal) -> Marginal:
    """Those that the data put at zero."""
    variances = point.hyper.spreads**2 * np.sqrt(np.sum(_precisions(point) ** 2, axis=1) / 2)
    is_idle = ~(variances > _NO_SPREAD)
    if not is_idle.any():
        return point
    smaller = without_spreads(point, np.flatnonzero(is_idle).tolist())
    loss = point.log_likelihood - smaller.log_likelihood  # which a change of rule blurs
    is_certain = np.all(variances[is_idle] < _SURELY_NONE) and loss < np.inf
    is_harmless = loss < _NO_LOSS + SLACK / 10 * len(point.problem.views)
    return smaller if is_certain or is_harmless else point


def without_spreads(point: Marginal, effects: list[int]) -> Marginal:
    """Refitted without these random effects. Their values keep their coefficients."""
    problem, parameters = point.problem, [*point.problem.parameters]
    for place in problem.random[effects]:
        is_explained = parameters[place].by or parameters[place].covariates
        scope = Scope.EXPLAINED if is_explained else Scope.SHARED
        parameters[place] = replace(parameters[place], scope=scope)
    root = np.delete(point.hyper.root, effects, axis=0)
    root = np.transpose(np.linalg.qr(root.T, mode="r")) if len(root) else np.zeros((0, 0))
    fewer = Hyperparameters(replace(problem, parameters=parameters), point.hyper.coefficients, root)
    return roughly_fitted(fewer, point.modes, _fineness_to_keep(point))


def with_correlations(point: Marginal, asked: bool | None) -> Marginal:
    """Finely fitted. Unasked, they must pay for themselves by BIC, and pass a test at 1%."""
    n_effects, n_views = len(point.hyper.root), len(point.problem.views)
    count, tied = math.comb(n_effects, 2), replace(point.problem, is_correlated=True)
    if count and asked:
        hyper = Hyperparameters(tied, point.hyper.coefficients, revived(point))
        return finely_fitted(roughly_fitted(hyper, point.modes, point.fineness))
    point = finely_fitted(point)  # a coarse rule's errors can pass for correlations
    if not count or asked is False or n_views <= n_effects + 1:  # so few views lie in a plane
        return point
    price = max(count * math.log(n_views), float(special.chdtri(count, _CORRELATED))) / 2
    hyper = replace(point.hyper, problem=replace(point.problem, is_correlated=True))
    if score_test(marginal_at(hyper, point.modes, min(point.fineness, 1), True)) < price / 3:
        return point
    free = finely_fitted(roughly_fitted(hyper, point.modes, _fineness_to_keep(point)))
    return free if free.log_likelihood > point.log_likelihood + price else point


def _fineness_to_keep(point: Marginal) -> int:
    """A rule finer than a rough fit's is needed only where views have fewer rows than effects."""
    is_sparse = point.problem.rows.lengths.min() < len(point.hyper.root)
    return point.fineness if is_sparse else 0
