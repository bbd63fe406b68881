"""What a summary says of how sure a search is."""

import math
from collections import Counter
from collections.abc import Iterator

from manyview.errors import counted, listed
from manyview.fitting.findings import Findings
from manyview.report.tables import Block, text_table
from manyview.stats.selection import Scored

_MOST_PLACES, _FEW_VIEWS = 3, 6
_WORTH_A_LINE = 0.05  # the least weight of a law that is shown without --verbose
_MOSTLY_NOISE = 0.8  # of the residuals' size


def percent(weight: float) -> str:
    return "<1%" if weight < 0.01 else f"{weight:.0%}"


def _share(error: float | None) -> str:
    """Of y."""
    if error is None or not math.isfinite(error):
        return "" if error is None else "infinite"
    return f"{100 * error:.2g}%" if error < 0.995 else f"{100 * error:,.0f}%"


def closeness_lines(result: Findings) -> Iterator[str]:
    """How closely the law describes the rows, and how it did on the held-out edge."""
    verdict = result.proposal.verdict
    if not verdict or not verdict.misfit or verdict.kind == "no_law":
        return
    line = f"It describes the data to {_share(verdict.misfit)}"
    if not verdict.noise:
        yield f"{line}."
    elif verdict.noise < _MOSTLY_NOISE * verdict.misfit:
        yield f"{line}, where their noise is {_share(verdict.noise)}."
    else:
        yield f"{line}, which is about their noise."
    chosen, *others = result.shortlist
    if chosen.edge is None:
        return
    named = min(
        (law for law in others if law.name not in (None, chosen.name)),
        key=lambda law: law.loss,
        default=None,
    )
    errors = [f"{_share(chosen.edge)} for this law"] + [
        f"{_share(law.edge)} for {f'your {law.model.formula}' if law.is_rival else law.name}"
        for law in others
        if law.edge is not None and (law.is_rival or law is named)
    ]
    yield f"On the last quarter of the range, if that is held out, the error is {listed(errors)}."


def verdict_lines(result: Findings) -> Iterator[str]:
    """Whether it is the only law."""
    verdict, shortlist = result.proposal.verdict, result.shortlist
    if not verdict:
        return
    weight = shortlist[0].weight
    if verdict.kind == "no_law":
        yield f"No law was found: {verdict.reason}. This is only the closest formula."
    elif weight is None:
        yield "No other law was weighed against it."
    elif weight == 1:
        yield "Identified: this law fits the data exactly."
    elif verdict.kind == "identified":
        yield f"Identified: no other law comes near it. It has {percent(weight)} of the weight."
    else:
        yield f"Ambiguous: the data allow other laws too. It has {percent(weight)} of the weight."


def brief_lines(result: Findings) -> Iterator[str]:
    """In place of the table, where the views' values have filled the screen."""
    others = _worth_showing(result)[1:]
    if others and len(result.dataset.views) > _FEW_VIEWS:
        each = [f"{_called(one, result)} ({percent(one.weight or 0)})" for one in others]
        yield f"Also on the shortlist, which --verbose gives in full: {listed(each)}."
        yield from filter(None, [_next_line(result)])


def _called(one: Scored, result: Findings) -> str:
    if not one.name or one.name != result.shortlist[0].name:
        return one.name or one.model.formula
    return f"the same with {_shared(one) or 'nothing'} shared"


def _worth_showing(result: Findings) -> list[Scored]:
    return [
        one
        for place, one in enumerate(result.shortlist)
        if place < (2 if result.verdict == "ambiguous" else 1)
        or one.name
        or one.is_rival
        or (one.weight or 0) >= _WORTH_A_LINE
    ]


def blocks(result: Findings, verbose: bool) -> Iterator[Block]:
    shown = result.shortlist if verbose else _worth_showing(result)
    if len(shown) > 1 and (verbose or len(result.dataset.views) <= _FEW_VIEWS):
        hidden = [law for law in result.shortlist if all(law is not other for other in shown)]
        rows = [*map(_row, shown)]
        if hidden:
            weight = percent(sum(law.weight or 0 for law in hidden))
            rows.append([weight, f"{len(hidden)} more, which --verbose lists", "", "", ""])
        rows.append([percent(result.none_of_these or 0), "none of these", "", "", ""])
        header = ["weight", "law", "shared", "form", "edge error"]
        count = len(header) - all(law.edge is None for law in shown)
        title = "The closest formulas" if result.verdict == "no_law" else "The shortlist"
        note = "" if verbose else _next_line(result)
        yield text_table(title, header[:count], [row[:count] for row in rows], (1, 2, 3), note)
    if verbose and result.next:
        rows = [
            [one["view"], *(f"{value:.12g}" for value in one["inputs"].values()), str(one["rows"])]
            for one in result.next
        ]
        yield text_table(
            "To tell them apart, measure", ["view", *result.next[0]["inputs"], "rows"], rows
        )
    if verbose and (scores := result.proposal.naming.scores):
        rows = [
            [one.name, f"{round(one.lost_by, 1) + 0:.1f}", one.formula, one.obstacle]
            for one in scores
        ]
        title = "Named laws, by the logarithm of the odds against them"
        yield text_table(title, ["name", "behind", "law", ""], rows, (0, 2, 3))


def _row(law: Scored) -> list[str]:
    form = "your rival" if law.is_rival else law.name or ""
    return [percent(law.weight or 0), law.model.formula, _shared(law), form, _share(law.edge)]


def _shared(law: Scored) -> str:
    model, labels = law.model, law.model.labels()
    return (
        ", ".join(map(labels.__getitem__, model.constant_names))
        if len(model.parameters) > 1
        else ""
    )


def _next_line(result: Findings) -> str:
    if not result.next or result.verdict != "ambiguous":
        return ""
    rows: Counter[tuple[float, ...]] = Counter()
    for one in result.next:
        rows[*one["inputs"].values()] += one["rows"]
    names = [*result.next[0]["inputs"]]
    places = sorted(place for place, _ in rows.most_common(_MOST_PLACES if len(names) == 1 else 1))
    where = ", ".join(
        f"{name} = {listed([f'{place[at]:.12g}' for place in places])}"
        for at, name in enumerate(names)
    )
    chiefly = "chiefly " if len(rows) > len(places) else ""
    effort = counted(rows.total(), "more row")
    return f"To tell them apart, measure about {effort}, {chiefly}at {where}."
