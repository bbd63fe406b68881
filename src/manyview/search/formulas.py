"""After the genetic search for a formula: its laws meet the known ones, and one is chosen."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settled
from manyview.expression.tree import varies
from manyview.model.families.family import EXACT_VARIANCE, Family
from manyview.model.model import Model
from manyview.search.answer.answering import Answer, answer
from manyview.search.answer.naming import naming_of, with_other_names
from manyview.search.answer.of_formulas import FormulaFinisher, spare_rows
from manyview.search.answer.shortlist import LONGEST, finalists
from manyview.search.answer.verdict import NO_BETTER_THAN_A_LEVEL
from manyview.search.discover.limits import places_with_heights
from manyview.search.discover.proposal import Proposal, Verdict
from manyview.search.entering import Entrants, noise_of_best
from manyview.search.proposers.known import library_for
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.pattern import leaves_a_pattern
from manyview.stats.scores import search_loss
from manyview.stats.selection import (
    EXACT_LOSS,
    MOST_RIVALS,
    RIVAL_NATS,
    WORTHWHILE,
    Scored,
    with_choice,
)

NONE_KEEPS_TO_LIMITS = "No law was found that is defined on all views and keeps to the limits."
_SAME_CURVES = 0.1  # in a criterion that the user chose

logger = logging.getLogger(__name__)


def weighed(
    proposal: Proposal,
    method: Method,
    start: Family,
    dataset: Dataset,
    options: FitOptions,
    rivals: Sequence[Specification],
) -> tuple[Proposal, Method]:
    """`start` is the family that the noise is learned from."""
    found, views = proposal.selection.chosen, [*map(in_own_order, dataset.views)]
    assert found
    entrants = Entrants(dataset, options, rivals, is_open=options.weighs_laws)
    is_within_limits = not entrants.constraints.broken_far_out(found.model, views)
    is_exact = is_within_limits and _is_exact(found, views, method)
    if is_exact and not rivals:
        entrants = Entrants(dataset, options, is_open=False)
    is_level = all(np.ptp(view.y) == 0 for view in views)
    has_others = entrants.is_open or library_for(options)
    if proposal.ended_by != "interrupt" and not is_level and has_others:
        try:
            proposal, method = _after_contest(proposal, method, start, views, entrants)
        except KeyboardInterrupt:
            logger.warning("Interrupted before the laws were weighed; this is the search's best.")
            proposal = replace(proposal, ended_by="interrupt")
    if proposal.verdict or not options.weighs_laws:
        return proposal, method
    if not is_within_limits:
        raise UserError(NONE_KEEPS_TO_LIMITS)
    verdict = Verdict("identified" if is_exact else "ambiguous")
    if is_level or not varies(proposal.selection.model.tree):
        verdict = Verdict("no_law", NO_BETTER_THAN_A_LEVEL)
    return _alone(proposal, verdict, 1.0 if is_exact else None), method


def _is_exact(found: Scored, views: Sequence[View], method: Method) -> bool:
    """Whether only rounding is left. A series that stands in for a function misses smoothly."""
    if found.loss >= EXACT_LOSS or spare_rows(found.model, views) < 2:
        return False
    model: Model = settled(found.model, views, method)
    is_at_rounding = search_loss(model, views, "mean") < 100 * EXACT_VARIANCE
    return is_at_rounding or not leaves_a_pattern(model, views)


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
    models = [*(law.model for law in found.everything), *proposal.outsiders]
    contest = entrants.contest(working, method.family, models)
    if entrants.is_open and options.learns_noise:  # the search's law may have been too poor for it
        afresh = replace(method, family=start, learns_noise=True)
        working, learned = noise_of_best(contest, views, afresh) or (working, method)
    contest = entrants.final(contest, working, learned.family, learned.family != method.family)
    finisher = FormulaFinisher(contest, views, learned, options)
    if not entrants.is_open:
        return _by_name(finisher, proposal, working) or (proposal, method)
    exact_at = places_with_heights(entrants.constraints.limits, views[0])
    answered = answer(contest.families(), finisher, entrants.budget, entrants.rivals, exact_at)
    if not answered:
        return proposal, method
    return _with_the_front(answered, proposal, finisher, working), answered.method


def _with_the_front(
    answered: Answer, searched: Proposal, finisher: FormulaFinisher, working: Sequence[View]
) -> Proposal:
    """With the genetic search's best law of each size, and with how that search ended."""
    top, listed = answered.entries[0].kin, answered.proposal.selection.shortlist
    kins = {
        law.found.expression: kin
        for kin in finisher.contest.families()
        for law in kin.members
        if law.found
    }

    def rescored(law: Scored) -> Scored:
        kin = kins.get(law.model.expression)
        behind = max(top.score - kin.score, 0) if kin else math.inf
        fresh = finisher.scored(law.model, working) if finisher.method.family.FOLLOWS_CURVE else law
        return replace(law, loss=fresh.loss, criteria={**fresh.criteria, "tempered": behind})

    repeats = {text for text, kin in kins.items() if kin.members[0] is top.members[0]}
    others = [
        rescored(law)
        for law in searched.selection.everything
        if law.model.expression not in repeats
    ]
    selection = with_choice(others, listed[0], finisher.options.top)
    rivals = [law for law in listed[1:] if law.criteria["tempered"] < RIVAL_NATS]
    is_found = searched.selection.model.expression in repeats
    return replace(
        answered.proposal,
        selection=replace(selection, rivals=rivals[:MOST_RIVALS], shortlist=listed),
        naming=with_other_names(answered.proposal.naming, finisher.contest, answered.entries),
        ended_by=answered.proposal.ended_by or searched.ended_by,
        agreement=searched.agreement if is_found else (0, searched.agreement[1]),
    )


def _by_name(
    finisher: FormulaFinisher, proposal: Proposal, working: Sequence[View]
) -> tuple[Proposal, Method] | None:
    """A named law takes the search's place if it is as good by the same criterion."""
    theirs, select = proposal.selection.chosen, finisher.options.select
    assert theirs
    name = select if select in ("aic", "bic") else "mdl"
    named = [kin for kin in finisher.contest.families() if kin.best.law]
    for entry in finalists(named, finisher, LONGEST // 2):
        entry = finisher.refitted(entry)
        ours = finisher.scored(entry.model, working)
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
            naming = with_other_names(
                naming_of(entry, Verdict("identified")), finisher.contest, [entry]
            )
            agreement = proposal.agreement if is_same else (0, proposal.agreement[1])
            return replace(
                proposal,
                selection=selection,
                naming=naming,
                spec=entry.spec,
                agreement=agreement,
            ), finisher.method.of(entry.spec)
    return None
