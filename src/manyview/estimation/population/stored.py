"""Between a fitted population and the plain `Population` that a model stores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method
from manyview.estimation.population.marginal import (
    Hyperparameters,
    Marginal,
    conditional_modes,
    marginal_at,
)
from manyview.estimation.population.maximising import inverse_of, observed_information, restarted
from manyview.expression.tree import Number, substitute
from manyview.model.model import Model
from manyview.model.parameter import Parameter, Scope
from manyview.model.population import Population, linear_at
from manyview.model.problem import Factors, Problem

# Eigenvalues of the information, scaled to a unit diagonal: for coefficients, and for variances.
_SINGULAR, _NEARLY_SINGULAR = 1e-9, 1e-3
_INVOLVED = 0.1  # the part of an unknown in a flat direction, from which it is named


def problem_of(model: Model, views: Sequence[View], method: Method) -> Problem:
    """That which the model was fitted as, on these views. Its fixed values become numbers."""
    numbers = {symbol: Number(model.constants[symbol]) for symbol in method.fixed}
    tree = substitute(model.tree, numbers) if numbers else model.tree
    if not (population := model.population):
        return method.problem(tree, views)
    factors = Factors(population.levels, model.names.conditions)
    declared = {symbol: _as_stored(own, population) for symbol, own in method.declared.items()}
    problem = replace(method, declared=declared, factors=factors).problem(tree, views)
    links = [population.links[name] for name in problem.names] if population.is_random else ()
    return replace(problem, terms=population.terms, links=links, scale=population.noise)


def _as_stored(parameter: Parameter, population: Population) -> Parameter:
    terms = [term for term in population.terms if term.name == parameter.name]
    by = next((term.column for term in terms if term.level is not None), None)
    if population.is_random and parameter.name in population.drawn:
        return replace(parameter, scope=Scope.RANDOM, by=by)
    if any(term.column for term in terms):
        return replace(parameter, scope=Scope.EXPLAINED, by=by)
    return parameter


@np.errstate(all="ignore")
def at_modes(population: Population, problem: Problem, known: Floats | None) -> Marginal:
    """Each view's likeliest values, given the population. They start at any `known` table."""
    order = [population.drawn.index(problem.names[place]) for place in problem.random]
    root = np.reshape(population.root, (len(order),) * 2)[order][:, order]
    hyper = Hyperparameters(problem, np.array(population.coefficients), root)
    if known is None:
        modes = conditional_modes(hyper, np.zeros((len(root), len(problem.views))))
        modes = restarted(hyper, modes, np.arange(len(problem.views))) or modes
    else:
        strays = (linear_at(problem.links, known.T) - hyper.centres)[problem.random]
        modes = conditional_modes(hyper, np.linalg.pinv(root) @ strays)
    return marginal_at(hyper, modes, 0, are_modes=True)


def population_of(point: Marginal, asked: Sequence[str], group: str | None) -> Population:
    """`asked` are the values that were given a random effect, of which some may have lost it."""
    problem, hyper, terms = point.problem, point.hyper, point.problem.terms
    n_terms, n_views, n_rows = len(terms), len(problem.views), len(problem.rows.whole)
    _check_identified(
        point.information[:n_terms, :n_terms], [term.name for term in terms], _SINGULAR
    )
    covariance = _covariance(point)

    # As in nlme, a coefficient of a random value is known only as well as the views allow.
    moved = problem.design.moved
    between = n_views - np.bincount(moved)[moved]
    is_between = np.array([term.name in asked for term in terms])
    within = np.maximum(n_rows - point.used.sum() - np.sum(~is_between), between)
    # The likeliest variances are too small by the share of the freedom that the terms use up.
    inflation = np.where(is_between, n_views / between, 1 + n_terms / max(n_rows - n_terms, 1))

    rows, columns = hyper.entries
    directions = (hyper.root / hyper.spreads[:, None])[rows, columns]
    slopes = (rows == np.arange(len(hyper.root))[:, None]) * directions  # of the spreads, in L
    of_root = covariance[n_terms : n_terms + len(rows), n_terms : n_terms + len(rows)]
    drawn = [problem.names[place] for place in problem.random]
    without_spread = [name for name in asked if name not in drawn]
    n_of_noise = problem.family.has_scale + problem.family.n_learned
    return Population(
        links=dict(zip(problem.names, problem.links, strict=True)),
        terms=terms,
        coefficients=hyper.coefficients.tolist(),
        covariance=(
            covariance[:n_terms, :n_terms] * np.sqrt(np.outer(inflation, inflation))
        ).tolist(),
        freedom=np.where(is_between, between, within).astype(float).tolist(),
        drawn=drawn,
        root=hyper.root.tolist(),
        spread_errors=np.sqrt(np.einsum("ij,jk,ik->i", slopes, of_root, slopes)).tolist(),
        noise=problem.scale,
        log_likelihood=point.log_likelihood,
        n_values=n_terms + len(rows) + len(without_spread) + n_of_noise,
        group=group,
        levels=problem.factors.levels,
        without_spread=without_spread,
        resolutions={name: _resolution(point, name) for name in without_spread},
    )


def _resolution(point: Marginal, name: str) -> float:
    """That of as many like views, if they told as much of this value's variance."""
    place = point.problem.names.index(name)
    return float(max(np.mean(point.precision[place, place] ** 2), 1e-300) ** -0.25)


def _covariance(point: Marginal) -> Floats:
    """Of all hyperparameters. Fisher's, if the likelihood is flat somewhere, as on a boundary."""
    problem, observed = point.problem, observed_information(point)
    n_of_noise = len(problem.family.log_sizes(problem.scale))
    if problem.rows.lengths.max() == 1 and n_of_noise:
        effects = problem.random[point.hyper.entries[0]]
        names = [*(f"the spread of {problem.names[place]}" for place in effects)]
        first = len(problem.terms)
        _check_identified(
            observed[first:, first:], names + ["the noise"] * n_of_noise, _NEARLY_SINGULAR
        )
    return inverse_of(observed if _flattest(observed)[0] > _SINGULAR else point.information)


def _flattest(information: Floats) -> tuple[float, Floats]:
    """The smallest eigenvalue, and its direction."""
    sizes = np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-300))
    eigenvalues, directions = np.linalg.eigh(np.nan_to_num(information / sizes / sizes[:, None]))
    return float(eigenvalues[0]), directions[:, 0]


def _check_identified(information: Floats, names: Sequence[str], least: float) -> None:
    eigenvalue, direction = _flattest(information)
    if eigenvalue < least:
        loose = [*dict.fromkeys(np.compress(np.abs(direction) > _INVOLVED, names).tolist())]
        problem = "can't be told apart" if len(loose) > 1 else "isn't settled"
        raise UserError(
            f"{listed(loose)} {problem} by these data. Hold a value with --fix, share one with "
            "--shared, or measure some views at further inputs."
        )
