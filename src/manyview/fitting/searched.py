"""A native search with the library beside it, and what any search of ours returns."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from threadpoolctl import threadpool_limits

from manyview.core.views import Dataset
from manyview.fitting.library.contest import Contest, Naming
from manyview.fitting.request import Request
from manyview.fitting.searching import search_natively
from manyview.fitting.sketch import Sketch
from manyview.kernel.jit import load_entries
from manyview.model.selection import WORTHWHILE, Selection
from manyview.native.search import Ending, Progress

_LIBRARY_SHARE = 0.3  # of a time limit, at most

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Searched:
    selection: Selection
    ended_by: Ending | None = None
    agreement: tuple[int, int] = (0, 0)
    naming: Naming = field(default_factory=Naming)
    sketch: Sketch | None = None  # of the chosen law, if its values have names


@dataclass(frozen=True)
class Searcher:
    units: Mapping[str, str]
    on_progress: Callable[[Progress], None] | None

    def search(self, dataset: Dataset, request: Request, is_pilot: bool = False) -> Searched:
        if request.no_library:
            result = search_natively(dataset, request, self.units, self.on_progress, is_pilot)
            return Searched(result, result.ended_by, result.agreement)
        contest = Contest(dataset, request, self.units)
        load_entries()
        started = time.monotonic()
        deadline = started + _LIBRARY_SHARE * (request.seconds or math.inf)
        with threadpool_limits(1), ThreadPoolExecutor(1) as pool:
            screening = pool.submit(contest.screen_library, deadline)
            if request.n_threads == 1:
                screening.result()
            left = request.seconds and max(
                request.seconds - time.monotonic() + started, request.seconds / 2
            )
            result = search_natively(
                dataset, replace(request, seconds=left), self.units, self.on_progress, is_pilot
            )
            if not screening.result() and not is_pilot:
                logger.warning("The time was too short to try all named laws.")
            selection, naming, sketch = contest.verdict(result)
        is_same = (
            result.chosen
            and selection.chosen
            and math.isclose(result.chosen.loss, selection.chosen.loss, rel_tol=WORTHWHILE)
        )
        return Searched(
            selection,
            result.ended_by,
            result.agreement if is_same else (0, result.agreement[1]),
            naming,
            sketch,
        )
