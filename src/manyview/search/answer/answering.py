"""The answer of any search, from the families of laws that its arena has scored."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import Floats
from manyview.errors import UserError
from manyview.estimation.fitting import Method
from manyview.model.covariance.structures import SERIAL
from manyview.search.answer.edge import Edge
from manyview.search.answer.finishing import Entry, Finisher
from manyview.search.answer.forecast import IN_BANDS, with_forecast, with_shortlist_in_bands
from manyview.search.answer.naming import naming_of
from manyview.search.answer.shortlist import LONGEST, finalists, joined_by, shortlist
from manyview.search.answer.verdict import verdict_on
from manyview.search.discover.proposal import Proposal
from manyview.search.loop import Budget
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import edge_nats, posterior, reweighed
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored, Selection

_FINALISTS = 14  # from 10 to 24 gave forecasts that were as good
# Of more views or rows there are fewer finalists, since each is fitted to all, and then stored.
_VIEWS_IN_ALL, _ROWS_IN_ALL, _FEWEST_FINALISTS = 1000, 1_000_000, 3
# A named law has been tried beyond many datasets. If it fails on the edge, that mostly shows that
# the inner rows don't settle its values, as for a sigmoid without its last plateau.
_EDGE_OF_A_NAME = 2.0  # nats, at most


@dataclass(frozen=True)
class Answer:
    proposal: Proposal  # whose selection has only the shortlist
    method: Method  # by which the chosen law's values were fitted
    entries: Sequence[Entry]  # all that were fitted to all rows, the chosen first


def answer(
    families: Sequence[Kin],
    finisher: Finisher,
    budget: Budget,
    rivals: Sequence[Specification] = (),
    exact_at: Floats | None = None,
) -> Answer | None:
    """None if no law keeps to the limits. After Ctrl-C, only the best law is finished."""
    laws = [kin for kin in families if not finisher.is_level(kin)] or families
    if not budget.is_interrupted:
        try:
            return _in_full(laws, families, finisher, rivals, exact_at)
        except KeyboardInterrupt:
            budget.is_interrupted = True
    if not (entries := finalists(laws, finisher, room=1)):
        return None
    chosen = replace(finisher.polished(entries[0]), weight=0.0)
    verdict, only = verdict_on(chosen, families, finisher), _listed([chosen], finisher)[0]
    selection = of_shortlist([replace(only, weight=None)])
    proposal = Proposal(selection, naming_of(chosen, verdict), chosen.spec, verdict=verdict)
    return Answer(replace(proposal, ended_by="interrupt"), _method(chosen, finisher), [chosen])


def _in_full(
    laws: Sequence[Kin],
    families: Sequence[Kin],
    finisher: Finisher,
    rivals: Sequence[Specification],
    exact_at: Floats | None,
) -> Answer | None:
    views, n_rows = finisher.views, sum(map(len, finisher.views))
    room = min(_FINALISTS, _VIEWS_IN_ALL // len(views), _ROWS_IN_ALL // n_rows)
    room = max(room, _FEWEST_FINALISTS)
    if not finisher.forecasts:  # only a forecast has a use for laws of little weight
        likely = sum(own.weight >= IN_BANDS for own in posterior(laws))
        room = max(min(room, likely, LONGEST), 2)
    if not (found := finalists(laws, finisher, room)):
        return None
    edge = None
    if finisher.holds_out:
        n_params = max(entry.model.n_params for entry in found)
        edge = Edge(views, finisher.method, found[0].model, n_params)
    first, *others = _with_a_polished_leader(found, finisher, edge)
    others += [_tried_on(edge, entry) for entry in _rivals(rivals, laws, found, finisher)]
    entries = [first]
    for entry in others:
        entries = joined_by(entries, entry, views)

    misfit = noise = None
    if edge:
        misfit = edge.misfit(entries[0].model)
        entries, noise = _with_errors(entries, finisher), edge.pure_error()
        if finisher.forecasts:
            model, noise_share = with_forecast(entries[0].model, entries, finisher, exact_at)
            entries[0] = replace(entries[0], model=model)
            noise = noise or (noise_share and misfit * noise_share)

    chosen, verdict = entries[0], verdict_on(entries[0], families, finisher)
    verdict = replace(verdict, misfit=misfit, noise=noise)
    selection = of_shortlist(_listed(shortlist(entries, n_rows), finisher))
    proposal = Proposal(selection, naming_of(chosen, verdict), chosen.spec, verdict=verdict)
    proposal = with_shortlist_in_bands(proposal, views) if finisher.holds_out else proposal
    return Answer(proposal, _method(chosen, finisher), entries)


def _with_a_polished_leader(
    found: Sequence[Entry], finisher: Finisher, edge: Edge | None
) -> list[Entry]:
    """The likeliest first, once the edge has counted.

    Polishing may free a shared value, with which the law does worse on the edge and loses its lead.
    """
    entries, polished = [_tried_on(edge, entry) for entry in found], set[int]()
    while True:
        judged = _reweighed(entries, edge.n_held) if edge and finisher.forecasts else entries
        leader = int(np.argmax([entry.weight for entry in judged]))
        if leader in polished:
            return sorted(judged, key=lambda entry: -entry.weight)
        entries[leader] = _tried_on(edge, finisher.polished(entries[leader]))
        polished.add(leader)


def _tried_on(edge: Edge | None, entry: Entry) -> Entry:
    return replace(entry, edge=edge.error(entry.spec)) if edge else entry


def _reweighed(entries: Sequence[Entry], n_held: int) -> list[Entry]:
    """By how they did on the edge."""
    nats = edge_nats(np.array([entry.edge or 0.0 for entry in entries]), n_held)
    nats = np.where(
        [bool(entry.name) for entry in entries], np.minimum(nats, _EDGE_OF_A_NAME), nats
    )
    weights = reweighed(np.array([entry.weight for entry in entries]), nats)
    return [
        replace(entry, weight=weight, edge_nats=against)
        for entry, weight, against in zip(entries, weights.tolist(), nats.tolist(), strict=True)
    ]


def _rivals(
    specs: Sequence[Specification], laws: Sequence[Kin], found: Sequence[Entry], finisher: Finisher
) -> list[Entry]:
    """As the user wrote them. Each has the weight of its family, unless a finalist has that."""
    entries = []
    for spec in specs:
        weight = sum(
            hypothesis.weight
            for hypothesis in posterior(laws)
            if all(entry.kin is not hypothesis.kin for entry in found)
            if any(law.spec and law.spec.tree == spec.tree for law in hypothesis.kin.members)
        )
        entries.append(replace(finisher.rival(spec), weight=weight))
    return entries


def _with_errors(entries: Sequence[Entry], finisher: Finisher) -> list[Entry]:
    """The laws of some weight get their uncertainties.

    Residuals that are correlated along an input are as likely the fault of every law that was tried
    as that of the noise. So they halve all weights.
    """
    best = finisher.estimate(entries[0].spec)
    trust = 0.5 if best.dependence == SERIAL else 1.0
    known = [replace(entries[0], model=best.model, weight=trust * entries[0].weight)]
    for entry in entries[1:]:
        model = entry.model
        with suppress(UserError, np.linalg.LinAlgError):
            model = finisher.estimate(entry.spec).model if entry.weight >= 3 * IN_BANDS else model
        known.append(replace(entry, model=model, weight=trust * entry.weight))
    return known


def _listed(entries: Sequence[Entry], finisher: Finisher) -> list[Scored]:
    working, listed = finisher.method.family.working(finisher.views, entries[0].model), []
    for entry in entries:
        scored = finisher.scored(entry.model, working)
        behind = _log_odds(entries[0]) - _log_odds(entry)
        figures = {**scored.criteria, "tempered": max(behind, 0.0)}
        about = entry.weight, entry.name, entry.edge, entry.is_rival
        listed.append(Scored(entry.model, scored.loss, figures, None, *about))
    return listed


def _log_odds(entry: Entry) -> float:
    if not entry.hypothesis:
        return -math.inf
    return entry.kin.score + math.log(entry.hypothesis.chance) - entry.edge_nats


def _method(chosen: Entry, finisher: Finisher) -> Method:
    """Its intervals allow for the chance that the views don't share what the search has shared."""
    shared = [name for name in chosen.spec.constants if name not in chosen.pinned]
    unsure = [chosen.spec.symbols[name] for name in shared] if len(finisher.views) > 1 else []
    return replace(finisher.method.of(chosen.spec), unsure=unsure)


def of_shortlist(listed: list[Scored]) -> Selection:
    return Selection(listed[0], listed[:1], listed[:1], [], shortlist=listed)
