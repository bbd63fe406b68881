"""A whole search for a rate law: from the data to a shortlist and a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from manyview.core.headers import without_unit
from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener, least_squares
from manyview.expression.system import ROUGH, System
from manyview.expression.tree import Number, Symbol, input_names, state_names
from manyview.model.families.family import Family
from manyview.model.families.normal import Constant, Weighted
from manyview.search.answer.answering import answer
from manyview.search.discover.proposal import Proposal
from manyview.search.entering import rivals_of
from manyview.search.loop import Budget, search
from manyview.search.proposers.known import is_favoured, library_for
from manyview.search.rates.contest import RateContest
from manyview.search.rates.driving import check_searchable, for_the_grid
from manyview.search.rates.finishing import RateFinisher
from manyview.search.rates.laws import DOSE_SCALE, RateLaw
from manyview.search.rates.tracks import columns_of
from manyview.search.searching import OnProgress
from manyview.search.weigh.contest import FAVOUR
from manyview.specifying.equations import origin_of, scheduled, starts_empty
from manyview.specifying.library.laws import NamedLaw
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node

_MOST_STATES, _FEWEST_TIMES = 4, 4
_VIEWS, _ROWS_A_STATE = 8, 200  # that the search looks at, the latter in each view
_FOR_PROPOSING = 0.6  # of a time limit
_NAMED_NATS = 3.0  # for each state


def for_rates(
    dataset: Dataset, options: FitOptions, family: Family, on_progress: OnProgress = None
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    budget = Budget(options.seconds and _FOR_PROPOSING * options.seconds)
    laws, views = library_for(options), [*map(in_own_order, dataset.views)]
    frame = _frame(dataset, options.dosed_state)
    few = _searched(dataset, [for_the_grid(frame, view) for view in views])
    laws = [] if dataset.has_schedules else laws  # the named ones have neither doses nor inputs
    effort = Effort(seed=options.random_state)
    method = Method.asked_for(options, family, effort=effort, matrix=dataset.covariance)
    rivals = rivals_of(dataset, options, method)

    learns = options.learns_noise and isinstance(family.base, Constant)
    contest = RateContest(few, frame, family, learns, budget)
    named = [*_named(laws, dataset, contest, options)]
    search(contest, [contest.first_rounds(named), contest.later_rounds()], budget)
    try:
        families = contest.finalists()
    except KeyboardInterrupt:
        budget.is_interrupted, families = True, contest.families()
    finisher = RateFinisher(contest, views, method, options)
    if not (answered := answer(families, finisher, budget, rivals)):
        raise UserError("No rate law was found that can be integrated over all views.")
    ended_by = answered.proposal.ended_by or ("time" if budget.is_overdue else None)
    return replace(answered.proposal, ended_by=ended_by), answered.method


def _frame(dataset: Dataset, dosed: str | None) -> System:
    """A system in which nothing changes yet."""
    if others := [name for name in dataset.given_inputs[1:] if name not in dataset.held]:
        raise UserError(
            f"The rates can depend on {listed(others)} only if that is a named column, of a file "
            "or a DataFrame, in which each view's time runs."
        )
    columns = dataset.outputs or (dataset.output,)
    if len(columns) > _MOST_STATES:
        raise UserError(f"--rates takes at most {_MOST_STATES} y columns. Fit more with --formula.")
    names = [*map(without_unit, columns)]
    if len({*names}) < len(names) or not all(map(str.isidentifier, names)):
        names = [f"y{number}" for number in range(1, len(names) + 1)] if names[1:] else ["y"]
    rates = dict.fromkeys(names, Number(0.0))
    firsts, outputs = (
        (value_node(f"{one}_0") for one in rates),
        map(Symbol, state_names(len(rates))),
    )
    time = input_names(len(dataset.inputs))[0]
    frame = System.made_of(time, rates, firsts, outputs, origin_of(dataset))
    frame = scheduled(frame, dataset, dosed)
    check_searchable(frame)
    if frame.dosed is None:
        return frame
    if starts_empty(frame, dataset):
        first = frame.firsts[frame.dosed]
        frame = frame.of(Number(0.0) if part == first else part for part in frame.operands)
    return frame.with_dose_scale(value_node(DOSE_SCALE))


def _searched(dataset: Dataset, views: Sequence[View]) -> list[View]:
    count = max(len(dataset.outputs), 1)
    whole = [
        view
        for view in views
        if all(
            len({*view.X[columns_of(view, count) == at, 0]}) >= _FEWEST_TIMES for at in range(count)
        )
    ]
    if not whole:
        raise UserError(
            f"--rates needs a view with each y column at {_FEWEST_TIMES} times or more."
        )
    few = some_views(whole, _VIEWS)
    return some_rows(few, _ROWS_A_STATE * count * len(few))


def _named(
    laws: Sequence[NamedLaw], dataset: Dataset, contest: RateContest, options: FitOptions
) -> Iterator[RateLaw]:
    """Those whose states are all measured, with the y columns in each order."""
    views, frame = contest.bench.views, contest.frame
    for place, law in enumerate(laws):
        system = law.spec.tree
        if (
            not isinstance(system, System)
            or len(law.inputs) > 1
            or {len(system.states), len(system.outputs)} != {len(frame.states)}
        ):
            continue
        favoured = is_favoured(law, options)
        nats = _NAMED_NATS * len(frame.states) - FAVOUR * favoured
        for order in permutations(range(len(frame.states))):
            spec = _in_frame(law.spec, system, frame, order).sharing_nothing()
            problem = least_squares(
                Method(family=Weighted()).of(spec).problem(spec.free_tree, views)
            )
            screener = Screener(replace(problem, law=problem.law.roughly(ROUGH)))
            effort = Effort(is_quick=True, seed=options.random_state)
            spec = spec.with_table(Multistart(screener, effort).run())
            yield RateLaw.of(
                spec, law=law, is_usual=True, is_favoured=favoured, place=place, nats=nats
            )


def _in_frame(
    spec: Specification, system: System, frame: System, order: Sequence[int]
) -> Specification:
    """With the data's names for its states."""
    names = [frame.states[place] for place in order]
    outputs = [system.outputs[order.index(place)] for place in range(len(order))]
    parts = system.of([frame.time, *system.rates, *system.firsts, *outputs])
    spec = replace(spec, tree=replace(parts, states=(*names,), origin=frame.origin))
    return spec.renamed(
        {f"{old}_0": f"{new}_0" for old, new in zip(system.states, names, strict=True)}
    )
