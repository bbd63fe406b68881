"""A known law on views that it wasn't found on."""

from collections.abc import Sequence

import numpy as np

from manyview.core.errors import UserError, counted
from manyview.core.views import Dataset, Floats, View
from manyview.fitting.findings import Findings, of_fit
from manyview.fitting.formula_fit import NO_POLES, POLE_PENALTY, Method, fit_formula
from manyview.fitting.noise import Noise
from manyview.fitting.request import Request
from manyview.fitting.sketch import Wishes
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.model.tree import Number, substitute

_FOLDS = 5


def refit_law(model: Model, views: Sequence[View], level: float = Request.level) -> Findings:
    """New parameters for these views, with the constants, noise and bounds as they were."""
    method = _as_before(model, views)
    findings = of_fit(refitted(model, views), views, method, Request(level=level))
    if method.pole_penalty == NO_POLES and (poles := findings.estimate.poles):
        raise UserError(
            f"The law can't be fitted to view {next(iter(poles))!r} without being infinite or "
            "undefined between its rows. Fit a law to these data afresh."
        )
    return findings.warned()


def refitted(model: Model, views: Sequence[View]) -> Model:
    free = substitute(model.tree, {name: Number(value) for name, value in model.constants.items()})
    fitted = fit_formula(free, views, _as_before(model, views), [*model.parameters.values()])
    return Model(model.tree, model.constants, fitted.parameters, model.names)


def _as_before(model: Model, views: Sequence[View]) -> Method:
    before = model.inference or Inference()
    noise = Noise(before.errors if views[0].sigma is None else "constant", before.robust)
    noise.check(Dataset(tuple(views), model.names.inputs, model.names.output))
    sides = next(iter(model.parameters.values()), {})
    wishes = Wishes(model.names.symbols, bounds=before.bounds, fixed=model.constants, like=sides)
    return Method("pooled", noise, wishes, POLE_PENALTY if before.has_pole else NO_POLES)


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
