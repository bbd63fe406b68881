"""An estimate's pictures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from manyview.core.views import Dataset
from manyview.errors import UserError, unknown_name
from manyview.expression.system import System, has_rates
from manyview.inference.estimate import Estimate
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.report.plots import population
from manyview.report.plots.collapse import collapse_figure
from manyview.report.plots.law import MOST_TOGETHER, VIEWS_A_PAGE, draw_curves, law_figure
from manyview.report.plots.parameters import Panel, is_wide, parameters_figure
from manyview.report.plots.scene import Scene, Series, axis_label, is_spread_in_logs, set_limits
from manyview.report.plots.style import house_style
from manyview.search.conditions.conditioning import Conditioning, conditions_of
from manyview.specifying.options import Plotting


def draw_on(
    axes: Axes,
    estimate: Estimate,
    looks: Plotting,
    views: Sequence[str],
    rivals: Sequence[Model] = (),
) -> Axes:
    """In the user's own style."""
    if not isinstance(axes, Axes):
        raise UserError(
            "ax takes one Axes. For a panel of each view, call plot with views= for each."
        )
    scene, series = (
        _scene(estimate, looks, rivals),
        _series(estimate, _places(estimate, looks, views)),
    )
    for own, parts in _by_output(scene, series):
        draw_curves(axes, own, parts)
    if outputs := scene.model.names.outputs:
        axes.set_ylabel(", ".join(map(scene.label, outputs)))
        y = np.concatenate([one.view.y for one in series])
        set_limits(axes, y, y)
    return axes


def _places(estimate: Estimate, looks: Plotting, views: Sequence[str]) -> list[int]:
    """Of these views, or of all: first those that the user has put in order."""
    names = [view.name for view in estimate.views]
    for name in map(str, (*views, *looks.order)):
        if name not in names:
            raise unknown_name("view", name, names)
    places = {name: place for place, name in enumerate(names)}
    return [places[name] for name in views or dict.fromkeys([*map(str, looks.order), *names])]


def _scene(estimate: Estimate, looks: Plotting, rivals: Sequence[Model] = ()) -> Scene:
    looks.check_looks()
    spans = np.max([np.ptp(view.X, axis=0) for view in estimate.views], axis=0)
    names = estimate.model.names
    held = {*map(names.inputs.index, names.held)} if has_rates(estimate.model.tree) else set()
    given = names.without_marks(range(len(spans)))
    varying = [place for place in given if spans[place] and place not in held] or [0]
    whole = estimate.problem.rows.whole
    is_log_x_open, is_log_y_open = (
        own is None and not looks.linear for own in (looks.log_x, looks.log_y)
    )
    is_wide_x = len(varying) == 1 and is_spread_in_logs(whole.X[:, varying[0]])
    return Scene(
        estimate.model,
        estimate.level,
        estimate.family.base.RESIDUAL.capitalize(),
        is_wide_x if is_log_x_open else bool(looks.log_x),
        _is_measured_by_factors(estimate) if is_log_y_open else bool(looks.log_y),
        looks.mean_sd,
        varying,
        is_log_x_open=is_log_x_open,
        is_log_y_open=is_log_y_open,
        x_label=looks.x_label,
        y_label=looks.y_label,
        size=looks.inches,
        extend=looks.extend,
        rivals=rivals,
    )


def _is_measured_by_factors(estimate: Estimate) -> bool:
    """Whether views span decades in y, and the noise grows with it. Else logs would show noise."""
    rows = estimate.problem.rows.whole
    if rows.y.min() <= 0:
        return False
    if np.quantile([view.y.max() / view.y.min() for view in estimate.views], 0.75) < 10:
        return False
    if rows.sigma is None or not rows.sigma.all():
        return estimate.family.base.FOLLOWS_CURVE
    return bool(np.std(np.log(rows.sigma / rows.y)) < np.std(np.log(rows.sigma)))


def _series(estimate: Estimate, places: Sequence[int]) -> list[Series]:
    return [
        Series(estimate.views[at], estimate.residuals[at], estimate.outliers[at]) for at in places
    ]


@house_style()
def fit_figures(
    estimate: Estimate,
    looks: Plotting,
    most_pages: int,
    views: Sequence[str] = (),
    rivals: Sequence[Model] = (),
) -> list[Figure]:
    """Of these views, or of all. If the pages can't hold them, of those that fit worst."""
    shown, note = _places(estimate, looks, views), ""
    if len(shown) > (room := most_pages * VIEWS_A_PAGE) and not looks.overlay:
        note = f"Of {len(shown):,} views, the {room} with the lowest R² are drawn."
        shown = sorted(
            np.array(shown)[np.argsort(estimate.goodness["r2"][shown], kind="stable")[:room]]
        )
    scene, series = _scene(estimate, looks, rivals), _series(estimate, shown)
    if scene.model.names.outputs and (len(series) <= MOST_TOGETHER or looks.overlay):
        return [law_figure(scene, series, [note], is_overlaid=looks.overlay, by_output=True)]
    return [one for part in _by_output(scene, series) for one in _pages(*part, note, looks)]


def _by_output(scene: Scene, series: list[Series]) -> list[tuple[Scene, list[Series]]]:
    """Each y column that these views have, with its rows."""
    if not scene.model.names.outputs:
        return [(scene, series)]
    parts = [
        (
            replace(scene, output=place),
            [part for one in series if len((part := one.of_output(place)).view)],
        )
        for place in range(len(scene.model.names.outputs))
    ]
    return [one for one in parts if one[1]]


def _pages(scene: Scene, series: list[Series], note: str, looks: Plotting) -> list[Figure]:
    pages = [series[first : first + VIEWS_A_PAGE] for first in range(0, len(series), VIEWS_A_PAGE)]
    is_steady = not isinstance(scene.model.tree, System)
    if len(scene.varying) == 2 and is_steady and not looks.overlay:
        from manyview.report.plots.surfaces import surfaces_figure  # its SciPy is slow to load

        return [surfaces_figure(scene, page, [note]) for page in pages]
    if len(pages) == 1 or looks.overlay:
        return [law_figure(scene, series, [note], is_overlaid=looks.overlay)]
    return [
        law_figure(scene, page, [note, f"Page {number} of {len(pages)} in the PDF."], is_page=True)
        for number, page in enumerate(pages, start=1)
    ]


@house_style()
def master_figure(estimate: Estimate, looks: Plotting) -> Figure:
    return collapse_figure(_scene(estimate, looks), _series(estimate, _places(estimate, looks, ())))


def shows_population(estimate: Estimate, looks: Plotting) -> bool:
    return (
        bool(estimate.model.population and estimate.model.population.is_random)
        and not looks.overlay
    )


@house_style()
def population_figure(estimate: Estimate, looks: Plotting) -> Figure:
    return population.population_figure(_scene(estimate, looks), estimate.views)


@house_style()
def conditions_figure(conditioning: Conditioning, dataset: Dataset) -> Figure:
    """Each parameter against each condition. With several, the relation is marked view by view."""
    table, names, panels = conditions_of(dataset), Names.of(dataset), []
    for one in conditioning.dependences:
        for column, name in enumerate(names.conditions):
            x, places = table[:, column], table
            if table.shape[1] == 1:
                places = (np.geomspace if is_wide(x) else np.linspace)(x.min(), x.max(), 200)[
                    :, None
                ]
            line = (places[:, column], one.at(places)) if one.relation else None
            label = axis_label(names, name)
            panels.append(
                Panel(
                    label,
                    one.name,
                    x,
                    np.array(one.values),
                    np.array(one.errors),
                    line,
                    table.shape[1] == 1,
                )
            )
    return parameters_figure(panels)
