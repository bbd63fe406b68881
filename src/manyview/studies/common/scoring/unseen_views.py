"""Gives a model parameters for views that its search never saw, from half of their rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Split, View
from manyview.data.splitting.splits import shuffled_rows
from manyview.errors import UserError
from manyview.expression.algebra import without_kinks
from manyview.model.model import Model
from manyview.stats.scores import squared_errors

N_HALVINGS = 15


def halved(views: Sequence[View], halving: int) -> tuple[list[View], list[View]]:
    """A random half of each view to fit to, and the other half to score."""
    fitted, scored = [], []
    for view in views:
        first, second = np.array_split(shuffled_rows(len(view), "half", halving), 2)
        fitted.append(view.take(first))
        scored.append(view.take(second))
    return fitted, scored


def for_new_views(model: Model, views: Sequence[View]) -> Model:
    """The constants stay. Raises UserError if a value overflows."""
    parameters = {view.name: _parameters_for(model, view) for view in views}
    return Model(model.tree, model.constants, parameters)


def with_unseen_views(model: Model, split: Split) -> tuple[Model, Split]:
    """For a figure: the unseen views join the others, as the first halving has them."""
    fitted, scored = halved(split.unseen, 0)
    try:
        parameters = {**model.parameters, **for_new_views(model, fitted).parameters}
    except UserError:
        return model, Split(split.train, split.test)
    return replace(model, parameters=parameters), Split(
        (*split.train, *fitted), (*split.test, *scored)
    )


def _parameters_for(model: Model, view: View) -> dict[str, float]:
    """The fit starts from each known view's parameters, and the closest fit counts."""
    from manyview.native.refitting import refit_parameters  # Numba is slow to load

    if not model.n_params:
        return {}
    smooth = Model(without_kinks(model.tree), model.constants, model.parameters)
    starts = [replace(view, name=name) for name in model.parameters]
    refitted = refit_parameters(smooth, starts)
    errors = squared_errors(refitted, starts, [view.error_scale] * len(starts))
    return dict(refitted.parameters[starts[int(np.argmin(errors))].name])
