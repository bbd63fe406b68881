"""Takes a law from the views of a contest to all views, and keeps its values within reason."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View, evenly
from manyview.estimation.fitting import Method
from manyview.estimation.starts.effort import COMPILED
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener, least_squares
from manyview.model.law import curves
from manyview.specifying.specification import Specification

_RUNAWAY, _UNNOTICED = 3.0, 1e-4  # a value's logarithm; a share of a view's residuals
_LENDERS = 3


def on_all_views(spec: Specification, seen: Sequence[View], views: Sequence[View]) -> Specification:
    """A view that the fit hasn't seen starts from the seen one that suits it best."""
    if len(seen) == len(views):
        return spec
    problem = Method().of(spec).problem(spec.free_tree, views)
    search = Multistart(Screener(least_squares(problem), compiles=True), COMPILED)
    places, known = {view.name: at for at, view in enumerate(views)}, spec.table(len(seen))
    first, *lenders = known[evenly(len(seen), _LENDERS)]
    table, _ = search.extended(
        np.tile(first, (len(views), 1)), np.reshape(lenders, (-1, len(first)))
    )
    table[[places[view.name] for view in seen]] = known
    return spec.with_table(table)


@np.errstate(all="ignore")
def drawn_back(fitted: Specification, start: Specification, views: Sequence[View]) -> Specification:
    """A value that has run off to where it no longer matters comes back to where it just does."""
    for name in fitted.parameters:
        runs = np.log(fitted.values[name] / start.values[name])
        if not np.any(is_far := np.isfinite(runs) & (np.abs(runs) > _RUNAWAY)):
            continue
        best = curves(fitted.free_model(views), views)
        allowed = [
            _UNNOTICED * np.linalg.norm(view.y - line)
            for view, line in zip(views, best, strict=True)
        ]
        for share in np.geomspace(1, 0.01, 25):
            nearer = np.where(
                is_far, start.values[name] * np.exp(share * runs), fitted.values[name]
            )
            lines = curves(
                replace(fitted, values={**fitted.values, name: nearer}).free_model(views), views
            )
            is_far &= np.less([*map(np.linalg.norm, map(np.subtract, lines, best))], allowed)
            fitted = replace(
                fitted,
                values={**fitted.values, name: np.where(is_far, nearer, fitted.values[name])},
            )
    return fitted
