"""What the library has to say of a search's answer."""

import math
from collections.abc import Sequence
from dataclasses import replace

from manyview.search.answer.finishing import Entry
from manyview.search.answer.shortlist import LONGEST
from manyview.search.discover.proposal import NamedScore, Naming, Verdict
from manyview.search.weigh.contest import Contest
from manyview.stats.selection import RIVAL_NATS

_NAMED = 0.7  # the weight of its form, from which the chosen law goes by its name


def naming_of(chosen: Entry, verdict: Verdict) -> Naming:
    assert chosen.candidate and chosen.hypothesis
    naming = Naming.of(chosen.candidate.law) if chosen.candidate.law else Naming()
    meanings = {name: text for name, text in naming.meanings.items() if name in chosen.spec.names}
    is_likely = verdict.kind == "ambiguous" and chosen.weight / chosen.hypothesis.chance >= _NAMED
    return replace(naming, meanings=meanings, is_claimed=verdict.kind == "identified" or is_likely)


def with_other_names(naming: Naming, contest: Contest, entries: Sequence[Entry]) -> Naming:
    """With how the other named laws of a contest did."""
    scores = _named_scores(contest, entries)
    others = [score for score in scores if score.name != naming.name]
    favoured = {law.law.name for law in contest.weighed if law.law and law.is_favoured}
    return replace(
        naming,
        tied=[score.name for score in others if score.lost_by < RIVAL_NATS and not score.obstacle],
        runner_up=others[0] if others else None,
        scores=[own for rank, own in enumerate(scores) if rank < LONGEST or own.name in favoured],
    )


def _named_scores(contest: Contest, entries: Sequence[Entry]) -> list[NamedScore]:
    """Of each named law that came near, the best first."""
    best, scores = entries[0].kin.score, dict[str, NamedScore]()
    # The finalists have been tried on the edge too.
    fitted = {
        entry.kin.members[0]: entry.edge_nats - entries[0].edge_nats
        for entry in reversed(entries)
        if entry.hypothesis
    }
    for kin in contest.families(with_obstacles=True):
        for law in sorted(kin.named, key=lambda law: law.precedence):
            gain, n_params = law.uncapped
            obstacle, lost_by = law.obstacle, best - max(kin.score, law.score)
            lost_by += fitted.get(kin.members[0], 0.0)
            is_capped = lost_by > 0 > lost_by - gain and n_params > contest.constraints.max_params
            if not obstacle and is_capped:
                obstacle, lost_by = f"needs --max-params {n_params}", lost_by - gain
            elif not obstacle and lost_by < 0 and not fitted.keys() & {*kin.members}:
                obstacle = "breaks a limit, or has a pole"
            assert law.law
            score = NamedScore(law.law.name, law.law.formula, lost_by, obstacle)
            if score.lost_by < getattr(scores.get(score.name), "lost_by", math.inf):
                scores[score.name] = score
    return sorted(scores.values(), key=lambda score: score.lost_by)
