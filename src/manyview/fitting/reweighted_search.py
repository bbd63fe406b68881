"""A search under relative, log or robust errors, whose weights depend on the curve.

A short pilot search gives a curve. The real search then has that curve's weights, and its choice is
refitted until the weights are its own.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from manyview.core.views import Dataset, View
from manyview.fitting.formula_fit import Method, settle_sketch, settled
from manyview.fitting.limits import Limits
from manyview.fitting.request import Request
from manyview.fitting.searched import Searched, Searcher
from manyview.model.cost import cost
from manyview.model.model import Model
from manyview.model.selection import Found
from manyview.native.sampling import in_own_order, some_rows

_PILOT_SHARE = 0.2  # of a budget
_PILOT_CANDIDATES = 25_000
_ROWS_FOR_PILOTS = 5000


def search_under(
    method: Method, searcher: Searcher, dataset: Dataset, request: Request
) -> Searched:
    noise = method.noise
    if noise.is_plain:
        return searcher.search(dataset, request)
    views, started = [in_own_order(view) for view in dataset.views], time.monotonic()
    n_pilot = min(math.ceil(_PILOT_SHARE * (request.candidates or 1e9)), _PILOT_CANDIDATES)
    seconds = request.seconds and _PILOT_SHARE * request.seconds
    first = replace(dataset, views=tuple(noise.weighted(views, None)))
    result = searcher.search(first, replace(request, candidates=n_pilot, seconds=seconds), True)
    if result.selection.chosen and result.ended_by != "interrupt":
        pilot = _best_pilot(result.selection.front, views, method)
        left = request.seconds and max(request.seconds - time.monotonic() + started, seconds or 0)
        rest = replace(
            request,
            candidates=request.candidates and max(request.candidates - n_pilot, 1),
            seconds=left,
        )
        result = searcher.search(
            replace(dataset, views=tuple(noise.linearised(views, pilot))), rest
        )
    selection = result.selection
    if not (chosen := selection.chosen):
        return result
    if result.sketch:
        model = settle_sketch(result.sketch, views, method).model(views)
    else:
        model = settled(chosen.model, views, method)
    if not Limits(dataset, request, searcher.units).has_the_shape(model, views):
        return result
    final = replace(chosen, model=model)
    front, top = (
        [final if one is chosen else one for one in group]
        for group in (selection.front, selection.top)
    )
    return replace(result, selection=replace(selection, chosen=final, front=front, top=top))


def _best_pilot(front: Sequence[Found], views: Sequence[View], method: Method) -> Model:
    """Outliers may have hidden a good law's lead, so the whole front is judged again."""
    sample = some_rows(views, _ROWS_FOR_PILOTS)

    def judged(found: Found) -> tuple[float, Model]:
        model = settled(found.model, sample, method, quickly=True)
        length = method.noise.surprise(sample, model) + (found.cost or cost(model, sample))
        return length if length < math.inf else math.inf, model

    return min(map(judged, front), key=lambda one: one[0])[1]
