"""Which laws and which rows a contest gets."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from manyview.core.sampling import some_rows, some_views
from manyview.core.views import Dataset, View
from manyview.errors import unknown_name
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.search.discover.constraints import Constraints
from manyview.search.weigh.bench import Bench
from manyview.search.weigh.candidates import Candidate, as_chances, of_corpus, of_library
from manyview.search.weigh.contest import Contest
from manyview.specifying.library.laws import NamedLaw, every_law, load_library
from manyview.specifying.options import FitOptions

_FIRST_VIEWS, _FIRST_ROWS, _SPARSE_VIEWS = 12, 2000, 80
_LAST_VIEWS, _LAST_ROWS = 200, 20_000
_FOR_TRYING = 0.6  # of the time, which leaves the rest for weighing the best and fitting them
_CHANCES = 80  # of the corpus's laws, that stand in for the library's
_FULL_EFFORT = 40_000  # candidates of a search. After a shorter one, fewer laws are weighed.


def library_for(options: FitOptions) -> list[NamedLaw]:
    laws = [] if options.no_library else every_law(options.library)
    laws = [law for law in laws if law.has_rates == options.rates]
    fields = {field.casefold(): field for law in laws for field in law.fields}
    if options.field is not None and options.field.casefold() not in fields:
        raise unknown_name("field", options.field, sorted(fields.values()))
    return laws


class Entrants:
    """Unless it `is_open`, only named laws meet the search's."""

    def __init__(
        self, dataset: Dataset, options: FitOptions, is_open: bool, is_sparse: bool = False
    ) -> None:
        self.options, self.is_open, self.is_sparse = options, is_open, is_sparse
        self.constraints = Constraints(dataset, options, dataset.units, is_pooled=is_sparse)
        self.n_inputs, self.library = len(dataset.inputs), library_for(options)
        self.deadline = time.monotonic() + _FOR_TRYING * (options.weighing_seconds or math.inf)

    def contest(self, views: Sequence[View], family: Family, found: Sequence[Model]) -> Contest:
        """`views` are the family's working views."""
        few = some_rows(
            some_views(views, _SPARSE_VIEWS if self.is_sparse else _FIRST_VIEWS), _FIRST_ROWS
        )
        contest = self.on(few, family, self.deadline)
        effort = min((self.options.candidates or math.inf) / _FULL_EFFORT, 1) if self.is_open else 0
        named = self._named()
        spelled = {one.tree for one in named}
        known = (
            [one for one in of_corpus(self.n_inputs) if one.tree not in spelled] if effort else []
        )
        chances = (
            [*as_chances(named or known[:_CHANCES])]
            if effort and views[0].trials is not None
            else []
        )
        contest.open(
            found, [*known[:1], *named, *chances, *known[1 : math.ceil(effort * len(known))]]
        )
        contest.breed(effort)
        return contest

    def final(
        self, first: Contest, views: Sequence[View], family: Family, has_new_noise: bool
    ) -> Contest:
        """Of the first one's best laws, if there are more rows or other weights."""
        many = some_rows(some_views(views, _LAST_VIEWS), _LAST_ROWS)
        if sum(map(len, many)) <= first.bench.n_rows and not has_new_noise:
            return first
        contest = self.on(many, family)
        contest.rerun(first)
        return contest if contest.families() else first

    def on(self, views: Sequence[View], family: Family, deadline: float = math.inf) -> Contest:
        may_shift = {"add", "sub"} <= self.constraints.operators
        bench = Bench(views, family, may_shift, self.options.allow_poles, self.is_sparse)
        return Contest(bench, self.constraints, deadline)

    def _named(self) -> list[Candidate]:
        field, built_in = (self.options.field or "").casefold(), load_library()
        named: list[Candidate] = []
        for one in of_library(self.library, self.n_inputs):
            assert one.law
            is_favoured = field in map(str.casefold, one.law.fields) if field else False
            is_own = not any(one.law is law for law in built_in)
            named.append(replace(one, is_favoured=is_favoured or is_own, place=len(named)))
        return named
