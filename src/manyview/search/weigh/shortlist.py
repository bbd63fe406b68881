"""From the families of most weight to laws in the data's own units, fitted to all rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from manyview.core.sampling import some_rows, some_views
from manyview.core.views import Array, View
from manyview.errors import UserError
from manyview.expression.system import System
from manyview.expression.tree import varies
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.model.rewriting.natural import in_natural_form
from manyview.model.rewriting.shortening import with_named_powers
from manyview.search.discover.proposal import NamedScore, Naming, Verdict
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.families import Kin, weights_of
from manyview.specifying.specification import Specification
from manyview.stats.selection import RIVAL_NATS, Scored

LONGEST = 10
NAMED = 0.7  # the weight from which the chosen law goes by its name
_FOR_NAMES = 6  # of those places
_BY_CHANCE, _SAME_CURVES, _SAME_SOLUTIONS = 0.05, 1e-7, 1e-5
_UNLIKELY, _NEGLIGIBLE = 0.02, 3e-4  # odds against the best law
_PADDING = 2.0  # nats by which a named law yields its place, if a simpler one says as much
_MOST_VALUES = 30_000  # rows of values in all its laws, since each is fitted to every view
_SPARES = 30  # families that may turn out to break a limit


@dataclass(frozen=True, eq=False)
class Entry:
    kin: Kin
    candidate: Candidate
    spec: Specification  # with its values in each view
    model: Model
    weight: float = 0.0


Finish = Callable[[Candidate, Specification], tuple[Specification, Model] | None]


def shortlist(
    contest: Contest, n_views: int, finish: Finish, has_to_vary: bool = True
) -> list[Entry]:
    """`finish` fits a law to all rows, or refuses it."""
    ranked = [kin for kin in contest.families() if varies(kin.best.tree) or not has_to_vary]
    ways = [one for kin in ranked for one in kin.by_sharing()[: 2 if kin is ranked[0] else 1]]
    ranked = sorted(ways, key=lambda kin: -kin.score)
    room = int(np.clip(_MOST_VALUES // n_views, 2, LONGEST))
    entries: dict[Kin, Entry] = {}
    for _ in range(_SPARES):
        wanted = _wanted(ranked, room, contest.bench.n_rows) if ranked else []
        for kin in (one for one in wanted if one not in entries):
            entry = _entry(contest, kin, finish)
            if entry and not any(
                repeats(entry.model, one.model, contest.bench.originals) for one in entries.values()
            ):
                entries[kin] = entry
            else:
                ranked.remove(kin)
        if all(kin in entries for kin in wanted):
            break
    if not entries:
        return []
    weights = dict(
        zip(
            ranked,
            weights_of(
                ranked, contest.share * contest.bench.n_rows, _barred(contest, ranked[0])
            ).tolist(),
            strict=True,
        )
    )
    return [
        replace(entries[kin], weight=weights[kin])
        for kin in _wanted(ranked, room, contest.bench.n_rows)
        if kin in entries
    ]


def repeats(model: Model, other: Model, views: Sequence[View]) -> bool:
    """As where a value has ended on its bound, and left a simpler law of the list."""
    ours, theirs = (np.concatenate(curves(one, views)) for one in (model, other))
    share = _SAME_SOLUTIONS if isinstance(model.tree, System) else _SAME_CURVES
    return bool(np.abs(theirs - ours).max() <= share * np.abs(ours).max())


def _barred(contest: Contest, top: Kin) -> float:
    """The score of the best named law that only a cap or a missing operator keeps out."""
    return max(
        (
            one.score + one.uncapped[0]
            for one in contest.weighed
            if one.law and not any(one.key == other.key for other in top.members)
            if one.obstacle.startswith("needs") or one.uncapped[1] > contest.constraints.max_params
        ),
        default=-math.inf,
    )


def _wanted(ranked: Sequence[Kin], room: int, n_rows: int) -> list[Kin]:
    """The leaders, then named laws that the data allow, and then the rest of either kind.

    The named law that fits most closely is always among them. Rows that are discounted for a
    pattern may give it little weight, but it is the one that a user would find by least squares.
    """
    leaders = [kin for kin in ranked if kin.score - ranked[0].score > math.log(_NEGLIGIBLE)]
    first = leaders[: (room + 1) // 2]
    named = [kin for kin in ranked if kin.best.law and not kin.way]
    named.sort(
        key=lambda kin: (
            kin not in first,
            not kin.best.is_favoured,
            kin not in leaders,
            _PADDING * _adds_nothing(kin, first, n_rows) - kin.score
            if kin in leaders
            else _misfit(kin, n_rows),
        )
    )
    allowed = [kin for kin in named if kin in leaders or kin.best.is_favoured]
    closest = sorted(allowed, key=lambda kin: _misfit(kin, n_rows))[:1]
    likely = [kin for kin in leaders if kin.score - ranked[0].score > math.log(_UNLIKELY)]
    chosen = dict.fromkeys(
        [*first, *closest, *allowed[:_FOR_NAMES], *named[: room // 3], *likely, *named, *leaders]
    )
    return sorted([*chosen][:room], key=ranked.index)


def _misfit(kin: Kin, n_rows: int) -> float:
    """Half the AIC of each view's own fit. Of unlikely laws, the data allow the closest."""
    squares = kin.best.squares
    return float(n_rows / 2 * np.log(squares.sum() + 1e-300) + len(squares) * len(kin.best.names))


def _adds_nothing(kin: Kin, leaders: Sequence[Kin], n_rows: int) -> bool:
    """Whether it has more values than a leader, and fits no better than those would by chance."""
    ours = kin.best
    spare = n_rows - len(ours.squares) * len(ours.names)
    for theirs in (one.best for one in leaders if len(one.best.names) < len(ours.names)):
        extra = len(ours.squares) * (len(ours.names) - len(theirs.names))
        gain = theirs.squares.sum() / max(ours.squares.sum(), 1e-300) - 1
        if spare < 1 or fdtrc(extra, spare, max(gain, 0) * spare / extra) > _BY_CHANCE:
            return True
    return False


def _entry(contest: Contest, kin: Kin, finish: Finish) -> Entry | None:
    for one in dict.fromkeys(
        [kin.best, *(one for one in kin.members if one.found and not kin.way)]
    ):
        try:
            finished = finish(
                one, specified(contest, one, kin.is_shared if one is kin.best else one.is_shared)
            )
        except UserError:  # as where a value can't be held in the data's own units
            continue
        if finished:
            return Entry(kin, one, *finished)
    return None


def specified(contest: Contest, one: Candidate, is_shared: Array) -> Specification:
    """In its own names or in a natural form, with its values in the bench's views."""
    bench, constraints = contest.bench, contest.constraints
    model = bench.model(one)
    shared = [name for name, mark in zip(one.names, is_shared, strict=True) if mark]
    shared = shared if len(bench.views) > 1 else []
    if one.spec:
        free = one.spec.sharing_nothing()
        spec = replace(free.with_values(model), tree=constraints.respelled(free.tree))
        names = [name for name in spec.names if free.symbols[name] in shared]
        return constraints.adapted(spec.sharing([*names, *one.spec.constants]))
    views = bench.originals
    model = Specification.of_model(model).sharing(shared).free_model(views)
    model = with_named_powers(model, constraints.operators)
    few_rows = some_rows(some_views(views, 12), 500)
    natural = in_natural_form(model, few_rows, constraints.operators, constraints.max_size)
    spec = constraints.adapted(Specification.of_model(natural))
    return Specification.of_model(spec.free_model(views))


def as_listed(entry: Entry, scored: Scored, top: Entry) -> Scored:
    figures = {**scored.criteria, "tempered": top.kin.score - entry.kin.score}
    name = entry.candidate.law.name if entry.candidate.law else None
    return replace(scored, criteria=figures, weight=entry.weight, name=name)


def naming_of(contest: Contest, entries: Sequence[Entry], verdict: Verdict) -> Naming:
    law, scores = entries[0].candidate.law, _named_scores(contest, entries)
    others = [one for one in scores if not law or one.name != law.name]
    favoured = {one.law.name for one in contest.weighed if one.law and one.is_favoured}
    naming = replace(
        Naming.of(law) if law else Naming(),
        tied=[one.name for one in others if one.lost_by < RIVAL_NATS and not one.obstacle],
        runner_up=others[0] if others else None,
        scores=[one for rank, one in enumerate(scores) if rank < LONGEST or one.name in favoured],
    )
    is_likely = verdict.kind == "ambiguous" and entries[0].weight / entries[0].kin.chance >= NAMED
    return replace(naming, is_claimed=verdict.kind == "identified" or is_likely)


def _named_scores(contest: Contest, entries: Sequence[Entry]) -> list[NamedScore]:
    """Of each named law that came near, the best first."""
    top, listed = entries[0].kin, {one.kin.members[0] for one in entries}
    scores, whole = dict[str, NamedScore](), Kin(top.members).score
    for kin in contest.families(with_obstacles=True):
        for one in sorted(kin.named, key=lambda one: one.precedence):
            gain, n_params = one.uncapped
            obstacle, lost_by = one.obstacle, whole - max(kin.score, one.score)
            if (
                not obstacle
                and lost_by > 0 > lost_by - gain
                and n_params > contest.constraints.max_params
            ):
                obstacle, lost_by = f"needs --max-params {n_params}", lost_by - gain
            elif not obstacle and lost_by < 0 and not listed & {*kin.members}:
                obstacle = "breaks a limit, or has a pole"
            assert one.law
            score = NamedScore(one.law.name, one.law.formula, lost_by, obstacle)
            if score.lost_by < getattr(scores.get(score.name), "lost_by", math.inf):
                scores[score.name] = score
    return sorted(scores.values(), key=lambda one: one.lost_by)
