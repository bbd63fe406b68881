"""Which laws and which rows a contest between formulas gets."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows, some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, fit_specified, settled, with_learned_noise
from manyview.expression.formula import is_compilable
from manyview.expression.system import System
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.search.answer.of_formulas import specified
from manyview.search.answer.spreading import on_all_views
from manyview.search.discover.constraints import Constraints
from manyview.search.loop import Budget, Proposer, search
from manyview.search.proposers import neighbours
from manyview.search.proposers.known import known_laws
from manyview.search.proposers.pinned import pinned
from manyview.search.weigh.bench import Bench
from manyview.search.weigh.candidates import Candidate, of_model
from manyview.search.weigh.contest import Contest
from manyview.specifying import equations
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

_FIRST_VIEWS, _FIRST_ROWS, _SPARSE_VIEWS = 12, 2000, 80
_LAST_VIEWS, _LAST_ROWS = 200, 20_000
_FOR_TRYING = 0.6  # of the time, which leaves the rest for weighing the best and fitting them
_FULL_EFFORT = 40_000  # candidates of a search. After a shorter one, fewer laws are weighed.


def rivals_of(dataset: Dataset, options: FitOptions, method: Method | None) -> list[Specification]:
    """The user's own formulas. With a method, each is fitted as `--formula` would fit it."""
    rivals = []
    for text in options.rival:
        try:
            spec = equations.specified(text, dataset, options.dosed_state)
            if isinstance(spec.tree, System) and not options.rates:
                raise UserError("A rate law is a rival only under --rates.")
            rivals.append(fit_specified(spec, dataset.views, method) if method else spec)
        except UserError as error:
            raise UserError(f"--rival {text!r}: {error}") from error
    return rivals


class Entrants:
    """Unless it `is_open`, only named laws meet the search's."""

    def __init__(
        self,
        dataset: Dataset,
        options: FitOptions,
        rivals: Sequence[Specification] = (),
        is_open: bool = True,
        is_sparse: bool = False,
    ) -> None:
        self.dataset, self.options, self.rivals = dataset, options, rivals
        self.is_open, self.is_sparse = is_open, is_sparse
        self.constraints = Constraints(dataset, options, dataset.units, is_pooled=is_sparse)
        seconds = options.seconds if options.template else options.weighing_seconds
        self.budget = Budget(seconds and _FOR_TRYING * seconds)
        self.effort = min((options.candidates or math.inf) / _FULL_EFFORT, 1) if is_open else 0

    def first(self, views: Sequence[View], family: Family) -> Contest:
        """An empty contest, on a sample of the family's working views."""
        few = some_views(views, _SPARSE_VIEWS if self.is_sparse else _FIRST_VIEWS)
        return self.on(some_rows(few, _FIRST_ROWS), family, self.budget)

    def contest(self, views: Sequence[View], family: Family, found: Sequence[Model]) -> Contest:
        """Of the laws that the genetic search has `found`, the known ones, and their neighbours."""
        contest, of_chances = self.first(views, family), views[0].trials is not None
        known = known_laws(self.options, contest.n_inputs, self.effort, of_chances)
        laws = [*map(of_model, found), *self.as_candidates(contest), *known]
        laws += pinned(laws, self.constraints.limits, views[0])
        proposers: Iterable[Proposer] = [laws], neighbours.of_the_best(contest, self.effort)
        search(contest, proposers, self.budget)
        return contest

    def as_candidates(self, contest: Contest) -> Iterable[Candidate]:
        """The rivals. One with a special function is tried on the edge, but can't be weighed."""
        places = {view.name: place for place, view in enumerate(self.dataset.views)}
        picks = np.array([places[view.name] for view in contest.bench.views])
        for spec in (spec for spec in self.rivals if is_compilable(spec.tree)):
            free = spec.sharing_nothing()
            known = {free.symbols[name]: column[picks] for name, column in spec.values.items()}
            rival = Candidate(free.free_tree, spec=spec, known=known, is_raw=True)
            yield replace(rival, is_usual=True, is_favoured=True, is_rival=True)

    def final(
        self, first: Contest, views: Sequence[View], family: Family, has_new_noise: bool
    ) -> Contest:
        """Of the first one's best laws, if there are more rows or other weights."""
        many = some_rows(some_views(views, _LAST_VIEWS), _LAST_ROWS)
        is_needed = sum(map(len, many)) > first.bench.n_rows or has_new_noise
        if not is_needed or self.budget.is_interrupted:
            return first
        contest = self.on(many, family, Budget())
        contest.enter(first.finalists_for(contest.bench))
        return contest if contest.families() else first

    def on(self, views: Sequence[View], family: Family, budget: Budget) -> Contest:
        may_shift = {"add", "sub"} <= self.constraints.operators
        bench = Bench(views, family, may_shift, self.options.allow_poles, self.is_sparse)
        return Contest(bench, self.constraints, budget)


def noise_of_best(
    contest: Contest, views: Sequence[View], method: Method
) -> tuple[Sequence[View], Method] | None:
    """The working views, and the method with the noise that the best law shows.

    `method` has the family that the noise is learned from.
    """
    if not (best := next((kin.best for kin in contest.families()), None)):
        return None
    plain = replace(method, structure=None, aggregation="pooled")
    try:
        spec = specified(contest, best, best.is_shared)
        spec = on_all_views(spec, contest.bench.originals, views)
        model = settled(spec.free_model(views), views, plain.of(spec), quickly=True)
        model, learned = with_learned_noise(model, views, plain.of(spec))
    except UserError:
        return None
    learned = replace(learned, aggregation=method.aggregation, declared={})
    return learned.family.working(views, model), learned
