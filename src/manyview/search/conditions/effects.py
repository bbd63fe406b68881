"""How much a parameter that stays free in each view still changes with the conditions."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from manyview.core.views import Floats
from manyview.inference.bands import quantile
from manyview.search.conditions.conditioning import Effect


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

    def line(scatter: float) -> tuple[Floats, Floats, float]:
        weights = 1 / np.hypot(errors, scatter + 1e-12)
        inverse = np.linalg.pinv(design * weights[:, None])
        slopes = inverse @ (values * weights)
        return (
            slopes,
            np.linalg.norm(inverse, axis=1),
            float(np.sum(((values - design @ slopes) * weights) ** 2)),
        )

    low, high = 0.0, 2 * float(np.ptp(values))
    for _ in range(50):
        low, high = (
            ((low + high) / 2, high)
            if line((low + high) / 2)[2] > spare
            else (low, (low + high) / 2)
        )
    slopes, plain, squares = line(low)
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
