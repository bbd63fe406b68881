"""How a law does on a view that it wasn't found on."""

import numpy as np

from manyview.core.errors import UserError, counted
from manyview.core.views import Floats, View
from manyview.fitting.fit import refitted
from manyview.model.model import Model

_FOLDS = 5


def held_out_predictions(model: Model, view: View) -> Floats:
    """Each row's, from parameters that were fitted to other rows of the view."""
    n_folds = min(_FOLDS, len(view))
    if len(view) - -(-len(view) // n_folds) < model.n_params:
        raise UserError(
            f"View {view.name!r} is new, and its {counted(len(view), 'row')} can't both fit "
            f"{counted(model.n_params, 'parameter')} and test them."
        )
    folds, predicted = np.argsort(np.lexsort(view.X.T[::-1])) % n_folds, np.empty(len(view))
    for fold in range(n_folds):
        fitted = refitted(model, [view.take(np.flatnonzero(folds != fold))])
        predicted[folds == fold] = fitted.predict(view.X[folds == fold])
    return predicted
