"""After a search: weighs its laws beside the known ones, and says how sure the choice is."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settled, with_learned_noise
from manyview.expression.tree import varies
from manyview.model.families.family import Family
from manyview.search.discover.proposal import Proposal, Verdict
from manyview.search.weigh.bench import spreads_of
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.entering import Entrants
from manyview.search.weigh.finishing import Finisher, spare_rows
from manyview.search.weigh.shortlist import Entry, as_listed, naming_of, shortlist, specified
from manyview.search.weigh.spreading import on_all_views
from manyview.search.weigh.verdict import NO_BETTER_THAN_A_LEVEL, verdict_on
from manyview.specifying.options import FitOptions
from manyview.stats.selection import (
    EXACT_LOSS,
    MOST_RIVALS,
    RIVAL_NATS,
    WORTHWHILE,
    Scored,
    with_choice,
)

_SAME_CURVES = 0.1  # in a criterion that the user chose

logger = logging.getLogger(__name__)


def weighed(
    proposal: Proposal, method: Method, start: Family, dataset: Dataset, options: FitOptions
) -> tuple[Proposal, Method]:
    """`start` is the family that the noise is learned from."""
    found, views = proposal.selection.chosen, [*map(in_own_order, dataset.views)]
    assert found
    is_exact = found.loss < EXACT_LOSS and spare_rows(found.model, views) > 1
    is_level = all(np.ptp(view.y) == 0 for view in views)
    entrants = Entrants(dataset, options, is_open=options.weighs_laws and not is_exact)
    if proposal.ended_by != "interrupt" and not is_level and (entrants.is_open or entrants.library):
        try:
            proposal, method = _after_contest(proposal, method, start, views, entrants)
        except KeyboardInterrupt:
            logger.warning("Interrupted before the laws were weighed; this is the search's best.")
            proposal = replace(proposal, ended_by="interrupt")
    if proposal.verdict or not options.weighs_laws:
        return proposal, method
    verdict = Verdict("identified" if is_exact else "ambiguous")
    if is_level or not varies(proposal.selection.model.tree):
        verdict = Verdict("no_law", NO_BETTER_THAN_A_LEVEL)
    return _alone(proposal, verdict, 1.0 if is_exact else None), method


def _alone(proposal: Proposal, verdict: Verdict, weight: float | None) -> Proposal:
    """With its chosen law as the whole shortlist."""
    chosen = proposal.selection.chosen
    assert chosen
    only = replace(chosen, weight=weight, name=proposal.naming.name)
    selection = proposal.selection.mapped(lambda one: only if one is chosen else one)
    return replace(proposal, selection=replace(selection, shortlist=[only]), verdict=verdict)


def _after_contest(
    proposal: Proposal, method: Method, start: Family, views: Sequence[View], entrants: Entrants
) -> tuple[Proposal, Method]:
    found, options, learned = proposal.selection, entrants.options, method
    working = method.family.working(views, found.model)
    models = [*(one.model for one in found.everything), *proposal.outsiders]
    contest = entrants.contest(working, method.family, models)
    if entrants.is_open and (noise := _noise_of_best(contest, views, method, start, options)):
        working, learned = noise
    contest = entrants.final(contest, working, learned.family, learned.family != method.family)
    finisher = Finisher(contest, views, working, learned, options)
    entries = shortlist(contest, len(views), finisher.finished, has_to_vary=entrants.is_open)
    if entries and entrants.is_open:
        return _by_weight(finisher, proposal, entries)
    return _by_name(finisher, proposal, entries) or (proposal, method)


def _noise_of_best(
    contest: Contest, views: Sequence[View], method: Method, start: Family, options: FitOptions
) -> tuple[Sequence[View], Method] | None:
    """The search's law may have been too poor to show the noise. Also the working views."""
    best = next((kin.best for kin in contest.families()), None)
    if not best or not options.learns_noise:
        return None
    plain = replace(method, family=start, learns_noise=True, structure=None, aggregation="pooled")
    try:
        spec = on_all_views(
            specified(contest, best, best.is_shared), contest.bench.originals, views
        )
        model = settled(spec.free_model(views), views, plain.of(spec), quickly=True)
        model, learned = with_learned_noise(model, views, plain.of(spec))
    except UserError:
        return None
    return learned.family.working(views, model), replace(
        learned, aggregation=method.aggregation, declared={}
    )


def _by_weight(
    finisher: Finisher, proposal: Proposal, entries: list[Entry]
) -> tuple[Proposal, Method]:
    top = finisher.with_tested_sharing(entries[0])
    twins = [
        one
        for one in entries[1:]
        if one.candidate is top.candidate and one.model.tree == top.model.tree
    ]
    top = replace(top, weight=top.weight + sum(one.weight for one in twins))
    entries = [top, *(one for one in entries[1:] if one not in twins)]
    family = finisher.method.family
    absolute = [
        replace(one, sigma=None, spread=spreads_of(one, family))
        for one in family.working(finisher.views, top.model)
    ]
    verdict = verdict_on(finisher.contest, top, absolute)
    listed = [as_listed(one, finisher.scored(one.model), top) for one in entries]
    scores = {
        one.found.expression: (kin, max(top.kin.score - kin.score, 0))
        for kin in finisher.contest.families()
        for one in kin.members
        if one.found
    }

    def rescored(one: Scored) -> Scored:
        behind = scores.get(one.model.expression, (None, math.inf))[1]
        fresh = finisher.scored(one.model) if family.FOLLOWS_CURVE else one
        return replace(one, loss=fresh.loss, criteria={**fresh.criteria, "tempered": behind})

    repeats = {
        expression
        for expression, (kin, _) in scores.items()
        if kin.members[0] is top.kin.members[0]
    }
    others = [
        rescored(one)
        for one in proposal.selection.everything
        if one.model.expression not in repeats
    ]
    selection = with_choice(others, listed[0], finisher.options.top)
    rivals = [one for one in listed[1:] if one.criteria["tempered"] < RIVAL_NATS]
    is_found = proposal.selection.model.expression in repeats
    return Proposal(
        replace(selection, rivals=rivals[:MOST_RIVALS], shortlist=listed),
        naming_of(finisher.contest, entries, verdict),
        top.spec,
        proposal.ended_by,
        proposal.agreement if is_found else (0, proposal.agreement[1]),
        verdict,
    ), finisher.method.of(top.spec)


def _by_name(
    finisher: Finisher, proposal: Proposal, entries: Sequence[Entry]
) -> tuple[Proposal, Method] | None:
    """A named law takes the search's place if it is as good by the same criterion."""
    theirs, select = proposal.selection.chosen, finisher.options.select
    assert theirs
    name = select if select in ("aic", "bic") else "mdl"
    for entry in (one for one in entries if one.candidate.law):
        ours = finisher.scored(entry.model)
        n_values, their_values = (
            (one.model.n_params, len(one.model.symbols)) for one in (ours, theirs)
        )
        is_same = (
            ours.loss <= max(theirs.loss * (1 + WORTHWHILE), EXACT_LOSS)
            and np.less_equal(n_values, their_values).all()
        )
        is_better = (
            ours.loss < theirs.loss
            if select == "loss"
            else ours.criteria[name] < theirs.criteria[name] + _SAME_CURVES
        )
        if is_same or (
            is_better and theirs.loss >= EXACT_LOSS and finisher.method.is_least_squares
        ):
            ours = replace(ours, criteria={**theirs.criteria, **ours.criteria})
            others = [
                one
                for one in proposal.selection.everything
                if not math.isclose(one.loss, ours.loss, rel_tol=WORTHWHILE, abs_tol=EXACT_LOSS)
            ]
            selection = replace(
                with_choice(others, ours, finisher.options.top),
                rivals=[one for one in proposal.selection.rivals if one in others],
            )
            naming = naming_of(finisher.contest, [entry], Verdict("identified"))
            agreement = proposal.agreement if is_same else (0, proposal.agreement[1])
            return replace(
                proposal,
                selection=selection,
                naming=naming,
                spec=entry.spec,
                agreement=agreement,
            ), finisher.method.of(entry.spec)
    return None
