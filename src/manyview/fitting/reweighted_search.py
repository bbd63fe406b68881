"""A search under relative, log or robust errors, whose weights depend on the curve.

A short pilot search gives a curve. The real search then has that curve's weights, and its choice is
refitted until the weights are its own.
"""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from manyview.core.views import Dataset
from manyview.fitting.formula_fit import Method, settled
from manyview.fitting.request import Request
from manyview.fitting.searching import keeps_to_the_shape, search_natively
from manyview.model.model import Model
from manyview.model.selection import Found
from manyview.native.sampling import in_own_order, some_rows
from manyview.native.search import Progress, Result

_PILOT_SHARE = 0.2  # of a budget
_PILOT_CANDIDATES = 25_000
_ROWS_FOR_PILOTS = 5000


def search_under(
    method: Method,
    dataset: Dataset,
    request: Request,
    units: Mapping[str, str],
    on_progress: Callable[[Progress], None] | None,
) -> Result:
    noise = method.noise
    if noise.is_plain:
        return search_natively(dataset, request, units, on_progress)
    views, started = [in_own_order(view) for view in dataset.views], time.monotonic()
    n_pilot = min(math.ceil(_PILOT_SHARE * (request.candidates or 1e9)), _PILOT_CANDIDATES)
    seconds = request.seconds and _PILOT_SHARE * request.seconds
    brief = replace(request, candidates=n_pilot, seconds=seconds)
    first = replace(dataset, views=tuple(noise.weighted(views, None)))
    result = search_natively(first, brief, units, on_progress, is_pilot=True)
    if result.chosen and result.ended_by != "interrupt":
        pilot = _best_pilot(result, replace(dataset, views=tuple(views)), method)
        rest = replace(
            request,
            candidates=request.candidates and max(request.candidates - n_pilot, 1),
            seconds=request.seconds
            and max(request.seconds - (time.monotonic() - started), seconds or 0),
        )
        working = replace(dataset, views=tuple(noise.linearised(views, pilot)))
        result = search_natively(working, rest, units, on_progress)
    if not (chosen := result.chosen):
        return result
    model = settled(chosen.model, views, method)
    if not keeps_to_the_shape(model, dataset, request):
        return result
    final = replace(chosen, model=model)
    front, top = (
        [final if one is chosen else one for one in group] for group in (result.front, result.top)
    )
    return replace(result, chosen=final, front=front, top=top)


def _best_pilot(result: Result, dataset: Dataset, method: Method) -> Model:
    """Outliers may have hidden a good law's lead, so the whole front is judged again."""
    sample = some_rows(dataset.views, _ROWS_FOR_PILOTS)

    def judged(found: Found) -> tuple[float, Model]:
        model = settled(found.model, sample, method, quickly=True)
        length = method.noise.surprise(sample, model) + (found.cost or 0)
        return length if length < math.inf else math.inf, model

    return min(map(judged, result.front), key=lambda one: one[0])[1]
