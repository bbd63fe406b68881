"""The rows that a search or a fit looks at: in an order of their own, and not too many."""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import View

_FEWEST_ROWS = 32  # that a view is cut down to


def in_own_order(view: View) -> View:
    """So that the order of rows in a file can't matter."""
    others = [
        one for one in (view.sigma_x, view.sigma, view.trials, view.censored) if one is not None
    ]
    return view.take(np.lexsort([*others, view.y, *view.X.T[::-1]]))


def some_rows(views: Sequence[View], n_rows: int) -> list[View]:
    """About so many in all. A view keeps the rows where an input is lowest and highest."""
    if sum(map(len, views)) <= n_rows:
        return list(views)
    random, share = np.random.default_rng(0), max(n_rows // len(views), _FEWEST_ROWS)

    def thinned(view: View) -> View:
        ends = [*view.X.argmin(axis=0), *view.X.argmax(axis=0)]
        return view.take(np.union1d(random.choice(len(view), share, replace=False), ends))

    return [view if len(view) <= share else thinned(view) for view in views]


def some_views(views: Sequence[View], n_views: float) -> list[View]:
    if len(views) <= n_views:
        return list(views)
    chosen = np.random.default_rng(0).choice(len(views), int(n_views), replace=False)
    return [views[index] for index in sorted(chosen)]
