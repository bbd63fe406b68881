"""Whether one law is a special case of another, which that one's fit to its curves shows."""

from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, fit_specified
from manyview.expression.system import System
from manyview.inference.estimate import Estimate
from manyview.specifying.specification import Specification
from manyview.stats.block_arrow import lengths_of

_PROBE_ROWS = 60
_SAME_CURVES = 1e-6  # as a share of their size
_IDLE = 1e5  # how much less a value may matter than it would alone, or than the others do


def nesting(simpler: Estimate, fuller: Specification, method: Method, n_views: int) -> bool | None:
    """None unless the fuller law can give the other's curves, between the rows too.

    Otherwise, whether it has idle values there. It tries the longest `n_views`.
    """
    random, probes = np.random.default_rng(0), []
    picks = sorted(np.argsort([-len(view) for view in simpler.views], kind="stable")[:n_views])
    for view in map(simpler.views.__getitem__, picks):
        ends = view.X[random.integers(len(view), size=(2, _PROBE_ROWS))]
        X = ends[0] + random.random((_PROBE_ROWS, 1)) * (ends[1] - ends[0])
        if isinstance(fuller.tree, System):  # a row stays of its y column
            X[:, 1:] = ends[0, :, 1:]
        y = simpler.model.curve(X, view.name)
        probes.append(View(view.name, X[np.isfinite(y)], y[np.isfinite(y)]))

    plain = Method(factors=method.factors)
    unstarted = (replace(fuller[name], start=None) for name in fuller.parameters + fuller.constants)
    try:
        imitation = fit_specified(fuller.of_views(picks).declaring(unstarted), probes, plain)
    except UserError:
        return None
    there = Estimate(imitation.model(probes), probes, plain.of(imitation), simpler.level)
    for probe, curve in zip(probes, there.curves, strict=True):
        if not np.abs(curve - probe.y).max() <= _SAME_CURVES * probe.scale:
            return None
    return _has_idle_value(there)


def _has_idle_value(estimate: Estimate) -> bool:
    """As the rate of a term whose amplitude is 0, or a value on its way to infinity."""
    covariance, sizes = estimate.covariance, np.abs(estimate.values)
    if covariance.is_unidentified.any() or estimate.on_bound.any():
        return True
    if np.max(lengths_of(covariance.inverse_roots, axis=1) * covariance.sensitivities) > _IDLE:
        return True
    effects = covariance.sensitivities * sizes
    is_nonzero = sizes > _SAME_CURVES * sizes.max(axis=1, keepdims=True)
    return bool(np.any(is_nonzero & (effects * _IDLE < effects.max(axis=1, keepdims=True))))
