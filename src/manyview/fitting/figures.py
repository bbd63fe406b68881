"""An estimate's pictures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from manyview.core.errors import unknown_name
from manyview.fitting.conditions import Conditioning
from manyview.fitting.data_frames import goodness_frame
from manyview.fitting.estimate import Estimate
from manyview.model.names import Names
from manyview.plots.law import VIEWS_A_PAGE, law_figure
from manyview.plots.parameters import Panel, is_wide, parameters_figure
from manyview.plots.scene import Scene, Series, axis_label

_RESIDUALS = {"constant": "Residual", "relative": "Relative residual", "log": "Log residual"}


def fit_figures(
    estimate: Estimate, log_x: bool, log_y: bool, most_pages: int, views: Sequence[str] = ()
) -> list[Figure]:
    """Of these views, or of all. If the pages can't hold them, of those that fit worst."""
    names = [view.name for view in estimate.views]
    for name in views:
        if name not in names:
            raise unknown_name("view", name, names)
    shown, note = [names.index(name) for name in views] or list(range(len(names))), ""
    if len(shown) > (room := most_pages * VIEWS_A_PAGE):
        r2 = goodness_frame(estimate)["r2"].to_numpy()[shown]
        note = f"Of {len(shown):,} views, the {room} with the lowest R² are drawn."
        shown = sorted(np.array(shown)[np.argsort(r2, kind="stable")[:room]])
    has_sigma = estimate.views[0].sigma is not None
    label = "Residual / sigma" if has_sigma else _RESIDUALS[estimate.noise.errors]
    scene = Scene(estimate.model, estimate.level, label, log_x, log_y)
    series = [
        Series(estimate.views[at], estimate.residuals[at], estimate.outliers[at]) for at in shown
    ]
    pages = [series[first : first + VIEWS_A_PAGE] for first in range(0, len(series), VIEWS_A_PAGE)]
    if len(pages) == 1:
        return [law_figure(scene, series, [note])]
    return [
        law_figure(scene, page, [note, f"Page {number} of {len(pages)} in the PDF."], is_page=True)
        for number, page in enumerate(pages, start=1)
    ]


def conditions_figure(conditioning: Conditioning, names: Names) -> Figure:
    """Each parameter against each condition. With several, the relation is marked view by view."""
    table, panels = conditioning.conditions, []
    for one in conditioning.dependences:
        for column, name in enumerate(names.conditions):
            x, places = table[:, column], table
            if table.shape[1] == 1:
                places = (np.geomspace if is_wide(x) else np.linspace)(x.min(), x.max(), 200)[
                    :, None
                ]
            line = (places[:, column], conditioning.relation_at(one, places)) if one.tree else None
            label = axis_label(names, name)
            panels.append(
                Panel(label, one.name, x, one.values, one.errors, line, table.shape[1] == 1)
            )
    return parameters_figure(panels)
