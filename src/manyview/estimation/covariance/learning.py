"""What changes the fitted values: a scatter beside error bars, or a dependence that is named.

Any other doubt leaves them as least squares has them, and only widens their errors. Generalised
least squares follows a curve's changes rather than its level, so it would let a law that isn't
exact run visibly beside the rows.
"""

import math
from dataclasses import replace

from manyview.errors import UserError
from manyview.estimation.covariance.mixture import errors_of, mixture_of
from manyview.estimation.dispersion import dispersions_of
from manyview.estimation.maximum import Fit, maximum
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.structures import REPLICATES, SCATTER
from manyview.model.families.normal import Known
from manyview.model.families.scattered import Scattered

_ROUNDS = 30  # of learning and refitting in turn. Three or four are usual.
_SETTLED = 1e-5  # the change of a scatter's logarithm
_STRUCTURE_ROUNDS, _REFINEMENTS = 2, 4  # which settle a length or a ratio to a few per cent


def with_learned_scatter(fit: Fit, doubts: Doubts) -> Fit:
    """By maximum likelihood, if the family has one, or if the residuals probably show one."""
    family = fit.problem.family
    if type(family) is Known and _shows_scatter(fit, doubts):
        family = Scattered()
    for _ in range(_ROUNDS):
        if not isinstance(family, Scattered):
            break
        before = family.scatter
        family = family.likeliest(fit.linearisation.rows.whole, fit.linearisation.curve)
        fit = maximum(fit.problem.with_noise(family, 1.0), fit.values)
        if math.isclose(before, family.scatter, rel_tol=_SETTLED):
            break
    return fit


def _shows_scatter(fit: Fit, doubts: Doubts) -> bool:
    problem = fit.problem
    is_too_far = fit.terms.squares.sum() > len(problem.rows.whole) - problem.n_fitted
    if not is_too_far or problem.matrix is not None or not (mixture := mixture_of(fit, doubts)):
        return False
    is_scatter = [structure.kind == SCATTER for structure in mixture.structures]
    return bool(mixture.weights[is_scatter].sum() > 0.5)


def with_named_structure(fit: Fit, doubts: Doubts) -> Fit:
    """By generalised least squares, under the likeliest structure of the kind that the user named.

    That takes normal noise with fixed weights. Other families keep their values.
    """
    if not doubts.is_named:
        return fit
    for _ in range(_STRUCTURE_ROUNDS):
        is_pooled = dispersions_of(fit.problem, fit.terms, len(fit.problem.terms)).is_pooled
        mixture = mixture_of(fit, doubts, is_pooled, refinements=_REFINEMENTS)
        if not mixture or mixture.dependence != doubts.dependence:
            if errors_of(fit):
                raise _cannot_show(doubts.dependence)
            break
        if not fit.problem.family.has_fixed_weights:
            break
        fit = maximum(replace(fit.problem, structure=mixture.likeliest), fit.values)
    return fit


def _cannot_show(dependence: str) -> UserError:
    needs = "rows with the same inputs" if dependence == REPLICATES else "four distinct inputs"
    return UserError(
        f"--dependence {dependence} needs views that have {needs}, and two rows more than the law "
        "has values. Leave it out."
    )
