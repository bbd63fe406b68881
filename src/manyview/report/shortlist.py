"""What a summary says of how sure a search is."""

from collections import Counter
from collections.abc import Iterator

from manyview.errors import counted, listed
from manyview.fitting.findings import Findings
from manyview.report.tables import Block, text_table
from manyview.stats.selection import Scored

_MOST_PLACES, _FEW_VIEWS = 3, 6
_WORTH_A_LINE, _ALLOWED = (
    0.05,
    0.001,
)  # the least weight of any law that is shown, and of a named one


def percent(weight: float) -> str:
    return "<1%" if weight < 0.01 else f"{weight:.0%}"


def verdict_lines(result: Findings) -> Iterator[str]:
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
        yield f"Identified: this law has {percent(weight)} of the weight."
    else:
        yield (
            f"Ambiguous: this law has {percent(weight)} of the weight, "
            "and its intervals assume that it is right."
        )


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
    return f"the same with {_row(one)[2] or 'nothing'} shared"


def _worth_showing(result: Findings) -> list[Scored]:
    first_named = next((one for one in result.shortlist if one.name), None)
    return [
        one
        for place, one in enumerate(result.shortlist)
        if place < (2 if result.verdict == "ambiguous" else 1)
        or one is first_named
        or (one.weight or 0) >= (_ALLOWED if one.name else _WORTH_A_LINE)
    ]


def blocks(result: Findings, verbose: bool) -> Iterator[Block]:
    shown = result.shortlist if verbose else _worth_showing(result)
    if len(shown) > 1 and (verbose or len(result.dataset.views) <= _FEW_VIEWS):
        hidden = len(result.shortlist) - len(shown)
        notes = [
            f"--verbose lists {hidden} more." if hidden else "",
            "" if verbose else _next_line(result),
        ]
        header = ["weight", "law", "shared", "form"]
        title = "The closest formulas" if result.verdict == "no_law" else "The shortlist"
        yield text_table(title, header, map(_row, shown), (1, 2, 3), "\n".join(filter(None, notes)))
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


def _row(one: Scored) -> list[str]:
    model, labels = one.model, one.model.labels()
    shared = [labels[name] for name in model.constant_names] if len(model.parameters) > 1 else []
    return [percent(one.weight or 0), model.formula, ", ".join(shared), one.name or ""]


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
