"""A model's parameters, refitted by the search's own fitter, as the studies' protocols ask."""

from collections.abc import Sequence

from manyview.core.views import View
from manyview.kernel.evaluate.program import from_tree
from manyview.kernel.solve.least_squares import Fitter
from manyview.model.model import Model


def refit_parameters(model: Model, views: Sequence[View], steps: int = 50) -> Model:
    """From where they are, with the constants kept."""
    values = model.table(views)
    fitter = Fitter(views, model.size, model.n_params + model.n_constants)
    fitter.refine(from_tree(model.tree), values, steps, tolerance=1e-8)
    return Model.of_table(model.tree, values, views)
