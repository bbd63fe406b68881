"""The search for a master curve: collapse the views, and then seek a formula for what they make."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View, joined
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method, settle_specified
from manyview.estimation.maximum import Fit
from manyview.model.collapse import collapsed
from manyview.model.families import family_for
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.problem import POOLED
from manyview.search.answer.answering import of_shortlist
from manyview.search.discover.proposal import Proposal, Verdict
from manyview.search.master.smooth import Collapse, Smoother
from manyview.search.master.template import Master
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored, Selection

Search = Callable[[Dataset, FitOptions, Family, None], tuple[Proposal, Method]]

_CANDIDATES = 20_000  # for the one view that the others make, so as to take no longer than a search
_OF_THE_CURVE = ("operators", "max_size", "max_params", "max_constants", "field", "library")
_OF_ANY_SEARCH = ("seconds", "threads", "random_state", "no_library", "skip_law", "free_powers")
_NOT_FOR_IT = (
    "rival",
    "limit_at",
    "select",
    "aggregation",
    "lowest",
    "highest",
    "increasing",
    "decreasing",
)


def for_master(
    master: Master, dataset: Dataset, options: FitOptions, family: Family, search: Search
) -> tuple[Proposal, Method]:
    """A formula takes the smooth curve's place only if it is identified, and no worse by the BIC.

    One that is nearly right would pull the shifts its way, and narrow their intervals.
    """
    for name in options.changed(_NOT_FOR_IT):
        raise UserError(
            f"--{name.replace('_', '-')} doesn't apply to a master curve. Leave it out."
        )
    views = [*map(in_own_order, dataset.views)]
    method = Method.asked_for(options, family, aggregation=POOLED, matrix=dataset.covariance)
    smooth, method = Smoother(master, views).fitted(method)
    _check_overlap(smooth.spec.model(views), views)
    with suppress(UserError):
        found = search(*_as_one_view(smooth, options), None)[0]
        if found.verdict and found.verdict.kind == "identified":
            spec = _with_formula(master, found.selection.model, smooth, method)
            fit = Fit.at(method.of(spec).problem(spec.free_tree, views), spec.table(len(views)))
            if _bic(fit) <= _bic(smooth.fit):
                assert found.selection.chosen
                weight = found.selection.chosen.weight
                law = Scored(spec.model(views), np.nan, weight=weight, name=found.naming.name)
                return Proposal(of_shortlist([law]), verdict=Verdict("identified")), method.of(spec)
    return Proposal(Selection.of_one(smooth.spec.model(views))), method


def _check_overlap(model: Model, views: Sequence[View]) -> None:
    """Nothing sets the shift between views that cover different parts of the curve."""
    arguments = [collapsed(model, view).argument for view in views]
    order = np.argsort([own.min() for own in arguments])
    for count in range(1, len(views)):
        if max(arguments[place].max() for place in order[:count]) < arguments[order[count]].min():
            groups = sorted([order[:count], order[count:]], key=len)
            names = listed([repr(views[place].name) for place in sorted(groups[0])])
            raise UserError(
                f"The views don't overlap: once shifted, there is a gap between {names} and the "
                "others, so nothing sets the shift across it. Measure there, or give the curve "
                "as a --formula."
            )


def _as_one_view(smooth: Collapse, options: FitOptions) -> tuple[Dataset, FitOptions, Family]:
    """Each row has its noise as an error bar."""
    problem, parts = smooth.fit.problem, []
    model = smooth.spec.model(problem.views)
    for view in problem.views:
        argument, height, slope = collapsed(model, view)
        curve = model.curve(view.X, view.name)
        reach = problem.scale * problem.family.row_spread(view, curve)
        noise = problem.family.interval(curve, reach)[1] - curve
        parts.append(View("f", argument[:, None], height, np.abs(noise / slope)))
    dataset = Dataset((replace(joined(parts), name="f"),), ("u",), "f", sigma_column="sigma")
    kept = {name: getattr(options, name) for name in (*_OF_THE_CURVE, *_OF_ANY_SEARCH)}
    candidates = None if options.seconds else options.candidates or _CANDIDATES
    own = FitOptions(**kept, candidates=candidates)
    return dataset, own, family_for(dataset, own.errors, robust=False)


def _with_formula(master: Master, curve: Model, smooth: Collapse, method: Method) -> Specification:
    views, found = smooth.fit.problem.views, Specification.of_model(curve)
    values = {name: np.repeat(own, len(views)) for name, own in found.values.items()}
    spec = master.filled(replace(found, values=values), "formula")
    shifts = {name: own for name, own in smooth.spec.values.items() if name in master.spec.names}
    return settle_specified(replace(spec, values={**spec.values, **shifts}), views, method)


def _bic(fit: Fit) -> float:
    return float(
        np.log(len(fit.problem.rows.whole)) * fit.problem.n_fitted - 2 * fit.log_likelihood
    )
