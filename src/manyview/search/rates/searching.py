"""A whole search for a rate law: from the data to a shortlist and a verdict."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Dataset, View
from manyview.data.values.units import without_unit
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method, settle_specified
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener, least_squares
from manyview.expression.system import ROUGH, System
from manyview.expression.tree import Number, Symbol, input_names, state_names
from manyview.model.families.family import Family
from manyview.model.families.normal import Constant, Weighted
from manyview.search.discover.proposal import Naming, Proposal, Verdict
from manyview.search.rates.contest import RateContest
from manyview.search.rates.driving import check_searchable, for_the_grid
from manyview.search.rates.finishing import finished, on_all_views
from manyview.search.rates.laws import DOSE_SCALE, RateLaw
from manyview.search.rates.tracks import columns_of
from manyview.search.weigh.entering import library_for
from manyview.search.weigh.families import Kin
from manyview.search.weigh.searching import OnProgress, of_shortlist, with_bands
from manyview.search.weigh.shortlist import LONGEST, NAMED, repeats
from manyview.search.weigh.verdict import BEYOND_A_LEVEL, NO_BETTER_THAN_A_LEVEL, SURE, misfit_of
from manyview.specifying.equations import origin_of, scheduled, starts_empty
from manyview.specifying.library.laws import NamedLaw
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node
from manyview.stats.criteria import criteria
from manyview.stats.scores import search_loss
from manyview.stats.selection import Scored

_MOST_STATES, _FEWEST_TIMES = 4, 4
_VIEWS, _ROWS_A_STATE = 8, 200  # that the search looks at, the latter in each view
_FOR_PROPOSING = 0.6  # of a time limit
_NAMED_NATS, _FAVOUR = 3.0, 3.0  # the first for each state
# These are set by simulation, so that a weight of 0.9 is right about nine times in ten.
_TEMPERATURE, _UNTRIED, _IF_CROWDED, _IF_FEW_ROWS = 1.3, 0.03, 3.0, 1.5
_RARE, _NATS_A_FACTOR = 7.0, 2.5  # nats of a rate, beyond which few of its like were tried
_NEGLIGIBLE = 1e-3  # a weight
_MOST_VALUES = 3000  # rows of values in all laws of a shortlist


def for_rates(
    dataset: Dataset, options: FitOptions, family: Family, on_progress: OnProgress = None
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    deadline = time.monotonic() + _FOR_PROPOSING * (options.seconds or math.inf)
    laws, views = library_for(options), [*map(in_own_order, dataset.views)]
    frame = _frame(dataset, options.dosed_state)
    few = _searched(dataset, [for_the_grid(frame, view) for view in views])
    laws = [] if dataset.has_schedules else laws  # the named ones have neither doses nor inputs
    learns = options.learns_noise and isinstance(family.base, Constant)
    contest = RateContest(few, frame, family, learns, deadline)
    contest.run([*_named(laws, dataset, contest, options)])
    ranked = contest.finalists()
    level = max((kin.evidence for kin in ranked if _is_still(kin)), default=-math.inf)
    if not (ranked := [kin for kin in ranked if not _is_still(kin)] or ranked):
        raise UserError("No rate law was found that can be integrated over all views.")
    effort = Effort(seed=options.random_state)
    method = Method.asked_for(options, family, effort=effort, matrix=dataset.covariance)
    entries, spec, method = _shortlist(ranked, contest, views, method, options)
    working, top = method.family.working(views, entries[0].model), ranked[0]
    fault = NO_BETTER_THAN_A_LEVEL if top.evidence < level + BEYOND_A_LEVEL else ""
    if not fault and not contest.is_exact(top.best):
        fault = misfit_of(entries[0].model, working, not method.family.base.HAS_SCALE)
    weight = entries[0].weight or 0
    verdict = (
        Verdict("no_law", fault)
        if fault
        else Verdict("identified" if weight >= SURE else "ambiguous")
    )
    naming = replace(
        Naming.of(top.best.law) if top.best.law else Naming(),
        is_claimed=not fault and weight >= NAMED,
    )
    meanings = {name: one for name, one in naming.meanings.items() if name in spec.names}
    ended_by = "time" if contest.is_cut_short else None
    proposal = Proposal(
        of_shortlist(entries), replace(naming, meanings=meanings), spec, ended_by, verdict=verdict
    )
    return with_bands(proposal, dataset.views, method, options.level), method


def _is_still(kin: Kin) -> bool:
    return isinstance(tree := kin.best.tree, System) and all(one == Number(0) for one in tree.rates)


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
        is_favoured = (options.field or "").casefold() in map(
            str.casefold, law.fields
        ) or not law.is_built_in
        nats = _NAMED_NATS * len(frame.states) - _FAVOUR * is_favoured
        for order in permutations(range(len(frame.states))):
            spec = _in_frame(law.spec, system, frame, order).sharing_nothing()
            problem = least_squares(
                Method(family=Weighted()).of(spec).problem(spec.free_tree, views)
            )
            screener = Screener(replace(problem, law=problem.law.roughly(ROUGH)))
            effort = Effort(is_quick=True, seed=options.random_state)
            spec = spec.with_table(Multistart(screener, effort).run())
            yield RateLaw.of(
                spec, law=law, is_usual=True, is_favoured=is_favoured, place=place, nats=nats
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


def _weights(ranked: Sequence[Kin], n_states: int, n_rows: int) -> list[float]:
    """What they leave of 1 is the weight of laws that weren't tried."""
    odds = np.exp((np.array([kin.score for kin in ranked]) - ranked[0].score) / _TEMPERATURE)
    crowding = min(_IF_CROWDED * (1 - 1 / odds.sum()) ** 2, 1)
    rarity = math.exp(min((ranked[0].nats / n_states - _RARE) / _NATS_A_FACTOR, 4))
    n_values = ranked[0].best.values.size
    scarcity = _IF_FEW_ROWS * (n_values / max(n_rows - n_values, 1)) ** 2
    return [*map(float, odds / odds.sum() / (1 + crowding + scarcity + _UNTRIED * (1 + rarity)))]


def _shortlist(
    ranked: Sequence[Kin],
    contest: RateContest,
    views: Sequence[View],
    method: Method,
    options: FitOptions,
) -> tuple[list[Scored], Specification, Method]:
    """Each law is fitted to all rows, under the noise that the first one shows."""
    weights, entries = _weights(ranked, contest.n_states, contest.bench.n_rows), list[Scored]()
    room, chosen = int(np.clip(_MOST_VALUES // len(views), 2, LONGEST)), None
    named = [kin for kin in ranked if kin.best.law][:2]
    for kin, weight in zip(ranked, weights, strict=True):
        if entries and (len(entries) >= room or (weight < _NEGLIGIBLE and kin not in named)):
            continue
        law = kin.best
        assert isinstance(law, RateLaw)
        with suppress(*([UserError] if entries else [])):
            spec = law.specified(kin.is_shared if len(contest.originals) > 1 else 0 * kin.is_shared)
            spec = on_all_views(spec, contest.originals, views, method)
            if chosen is None:
                chosen, method = spec, method = finished(
                    spec, views, method, options.level, bool(law.law)
                )
            else:
                spec = settle_specified(spec, views, method)
            model = spec.model(views)
            figures = criteria(spec.free_model(views), views, method.family).by_name()
            figures["tempered"] = ranked[0].score - kin.score
            if not math.isfinite(figures["aic"]) and entries:
                continue
            twin = next(
                (at for at, one in enumerate(entries) if repeats(model, one.model, views)), None
            )
            if twin is not None:
                entries[twin] = replace(entries[twin], weight=(entries[twin].weight or 0) + weight)
                continue
            loss = search_loss(model, method.family.working(views, model), "mean")
            entries.append(
                Scored(model, loss, figures, weight=weight, name=law.law.name if law.law else None)
            )
    assert chosen
    return entries, chosen, method.of(chosen)
