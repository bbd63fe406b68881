"""Regressions between views: of a free parameter on the conditions, and about a relation."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr

from manyview.core.views import Floats
from manyview.inference.quantiles import quantile
from manyview.search.conditions.conditioning import Dependence, Effect

_LEVEL = 0.95  # at which the few degrees of freedom of runs are made up for


def effects_on(
    values: Floats, errors: Floats, conditions: Floats, names: Sequence[str], level: float
) -> list[Effect]:
    """A straight line in all conditions, about which the views' true values may scatter.

    That scatter is Paule and Mandel's, and the test is Knapp and Hartung's.
    """
    is_known = np.isfinite(errors)
    unit = float(np.abs(values).max()) or 1.0
    values, errors, conditions = (
        values[is_known] / unit,
        errors[is_known] / unit,
        conditions[is_known],
    )
    spare = len(values) - len(names) - 1
    if spare < 1 or not np.ptp(values):
        return []
    spans = np.where(np.ptp(conditions, axis=0) > 0, np.ptp(conditions, axis=0), 1)
    design = np.column_stack([np.ones(len(values)), (conditions - conditions.mean(axis=0)) / spans])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return []

    slopes, plain, squares = _line(values, errors, design, _scatter(values, errors, design, spare))
    found = []
    for name, slope, error, span in zip(
        names, slopes[1:], plain[1:] * np.sqrt(squares / spare), spans, strict=True
    ):
        t, reach = slope / max(error, 1e-150), float(quantile(level, spare)) * error
        ends = np.array([slope, slope - reach, slope + reach]) * unit / span
        found.append(
            Effect(
                name,
                ends[0],
                ends[1],
                ends[2],
                float(2 * stdtr(spare, -abs(t))),
                float(t**2 / (t**2 + spare)),
            )
        )
    return found


@np.errstate(all="ignore")
def between_runs(
    dependence: Dependence, conditions: Floats
) -> tuple[str, tuple[float, float]] | None:
    """How far the runs' true values scatter about their relation, as an entry of `Between`.

    The scatter is put on the relation's first linear coefficient. That makes it relative where the
    coefficient is a factor, as in Arrhenius's law, and absolute where it is a term. The widened
    scatter is that at which a normal interval is as wide as Knapp and Hartung's. The choice of the
    relation's shape counts as one more coefficient there.
    """
    if not (relation := dependence.relation) or not relation.symbols:
        return None
    n_others = len(relation.names.inputs) - conditions.shape[1]
    coefficients = np.array([relation.constants[symbol] for symbol in relation.symbols])
    curve, jacobian = relation.law.linearised(
        np.pad(conditions, [(0, 0), (n_others, 0)]), coefficients
    )
    place = int(np.argmax(relation.law.linear))
    strays, errors = np.array([dependence.values - curve, dependence.errors]) / jacobian[place]
    design = (jacobian / jacobian[place]).T
    is_known = np.isfinite(strays + errors + design.sum(axis=1))
    strays, errors, design = strays[is_known], np.abs(errors[is_known]), design[is_known]
    spare, unit = len(strays) - len(coefficients), float(np.abs(strays).max(initial=0))
    if spare < 1 or not unit:
        return None
    design = design / np.maximum(np.abs(design).max(axis=0), np.finfo(float).tiny)
    left = max(spare - (len(coefficients) > 1), 1)
    lowered = left * float(quantile(_LEVEL, np.inf) / quantile(_LEVEL, left)) ** 2
    spread, widened = (
        unit * _scatter(strays / unit, errors / unit, design, squares)
        for squares in (spare, lowered)
    )
    return (relation.symbols[place], (spread, widened)) if widened else None


def _line(
    values: Floats, errors: Floats, design: Floats, scatter: float
) -> tuple[Floats, Floats, float]:
    """By weighted least squares: the coefficients, their errors, and χ²."""
    weights = 1 / np.hypot(errors, scatter + 1e-12)
    inverse = np.linalg.pinv(design * weights[:, None])
    slopes = inverse @ (values * weights)
    squares = float(np.sum(((values - design @ slopes) * weights) ** 2))
    return slopes, np.linalg.norm(inverse, axis=1), squares


def _scatter(values: Floats, errors: Floats, design: Floats, squares: float) -> float:
    """Paule and Mandel's: that at which χ² comes to so much, or else 0."""

    def excess(scatter: float) -> float:
        return _line(values, errors, design, scatter)[2] - squares

    widest = float(np.linalg.norm(values)) / math.sqrt(squares)
    return float(brentq(excess, 0, 2 * widest)) if excess(0) > 0 else 0.0
