"""A native search, which a template's search stands in for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from manyview.core.views import Dataset
from manyview.native.search import Progress
from manyview.search.discover.proposal import Proposal
from manyview.search.discover.searching import search_natively
from manyview.specifying.options import FitOptions


@dataclass(frozen=True)
class Searcher:
    units: Mapping[str, str]
    on_progress: Callable[[Progress], None] | None

    def search(self, dataset: Dataset, options: FitOptions, is_pilot: bool = False) -> Proposal:
        result = search_natively(dataset, options, self.units, self.on_progress, is_pilot)
        return Proposal(
            result, ended_by=result.ended_by, agreement=result.agreement, outsiders=result.outsiders
        )
