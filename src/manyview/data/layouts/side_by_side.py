"""Groups of columns beside each other: each sample's x and y, or its mean, SD and N."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from manyview.data.layouts.headers import are_units, filled, first_data_row, usual_width
from manyview.data.layouts.summaries import STATISTIC, are_summaries, statistic
from manyview.data.tables import Cells, Grid, Layout
from manyview.data.values.cells import is_missing

_MOST_LINES = 3  # of a heading: the samples, the columns and their units
_REPLICATE = re.compile(r"(y|r|rep(licate)?\.?|trial|run) ?\d+", re.I)
_COPY = re.compile(r"\.\d+$")  # as pandas renames a repeated column
# Ways to cut one name into its sample's and its column's.
_BY_STATISTIC = (
    re.compile(rf"(?P<sample>.+?)[\s_:.(-]+(?P<column>{STATISTIC})\)?", re.I),
    re.compile(rf"(?P<column>{STATISTIC})[\s_:.(-]+(?P<sample>.+?)\)?", re.I),
)
_BY_WORD = (
    re.compile(r"(?P<sample>.+)[\s_:.-](?P<column>[^\s_:.()\[\]-]+( ?[(\[].*)?)"),
    re.compile(r"(?P<column>[^\s_:.-]+)[\s_:.-](?P<sample>.+)"),
    re.compile(r"(?P<column>\D+)(?P<sample>\d+)"),
)


class Group(NamedTuple):
    sample: str
    places: list[int]
    names: list[str]


def separated(grid: Grid, layout: Layout) -> list[Grid]:
    """A table for each group, with the columns that stand before the first. Or none."""
    if layout.header == 0:
        return []
    width = usual_width(grid, grid.rows)
    start = first_data_row(grid.rows, width)
    width = max(map(filled, grid.rows[max(start - _MOST_LINES, 0) : start + 1]))
    lines = [
        (cells + ("",) * width)[:width] for cells in grid.rows[max(start - _MOST_LINES, 0) : start]
    ]
    units = lines.pop() if len(lines) > 1 and are_units(lines[-1]) else None
    if len(lines) == _MOST_LINES and are_units(lines[1]):  # Origin has the samples last
        units = lines.pop(1)
    for samples, columns in _readings(lines[-2:], layout):
        if groups := _groups(samples, columns):
            lead = [columns[at] or samples[at] for at in range(groups[0].places[0])]
            tables = [_table(grid, start, lead, one, units) for one in _one_y_each(groups)]
            return [one for one in tables if len(one.rows) > 1 + bool(units)]
    return []


def _readings(lines: Sequence[Cells], layout: Layout) -> Iterator[tuple[Cells, Cells]]:
    """What could be the samples' names, and the columns'."""
    if not lines:
        return
    if len(lines) == 2:
        yield lines[0], lines[1]
        yield lines[1], lines[0]
    last = lines[-1]
    yield (
        ("",) * len(last),
        tuple(_COPY.sub("", one) if _COPY.sub("", one) in last else one for one in last),
    )
    if layout.y_is_named and not layout.wide:
        return
    for pattern in (*_BY_STATISTIC, *(_BY_WORD if layout.wide else ())):
        cut = [pattern.fullmatch(name) for name in last]
        columns = tuple(one["column"] if one else name for one, name in zip(cut, last, strict=True))
        if pattern in _BY_STATISTIC or (all(cut) and columns[:2] * (len(cut) // 2) == columns):
            yield tuple(one["sample"] if one else "" for one in cut), columns


def _groups(samples: Cells, columns: Cells) -> list[Group]:
    starts = [at for at, name in enumerate(columns) if statistic(name) == "mean"]
    has_summaries = bool(starts) and are_summaries(columns[starts[0] :])
    if not has_summaries or (columns[0] and columns.count(columns[0]) > 1):
        repeated = next((name for name in columns if name and columns.count(name) > 1), None)
        starts = [at for at, name in enumerate(columns) if name == repeated]
    spans = [
        [at for at in range(*ends) if columns[at]] for ends in pairwise([*starts, len(columns)])
    ]
    names = [next(filter(None, (samples[at] for at in span)), "") for span in spans]
    is_named = all(names) and (len({*names}) > 1 or has_summaries)
    if not spans or (not starts[0] and min(map(len, spans)) < 2):
        return []
    if not is_named:
        if starts[0] or any(samples[1:]):  # repeats of views, or another line has the names
            return []
        names = [f"sample {number}" for number in range(1, len(spans) + 1)]
    return [
        Group(name, span, [columns[at] for at in span])
        for name, span in zip(names, spans, strict=True)
    ]


def _one_y_each(groups: list[Group]) -> list[Group]:
    """Where a group's columns are replicates, or are named after their samples."""
    if all(_REPLICATE.fullmatch(one) for group in groups for one in group.names):
        return [Group(one.sample, [place], ["y"]) for one in groups for place in one.places]
    if groups[0].places[0] or all(one.names == groups[0].names for one in groups):
        return groups
    return [
        Group(
            name if one.sample.startswith("sample ") else one.sample,
            [one.places[0], place],
            [one.names[0], "y"],
        )
        for one in groups
        for place, name in zip(one.places[1:], one.names[1:], strict=True)
    ]


def _table(grid: Grid, start: int, lead: list[str], group: Group, units: Cells | None) -> Grid:
    places = [*range(len(lead)), *group.places]

    def picked(cells: Cells) -> Cells:
        return tuple(cells[place] if place < len(cells) else "" for place in places)

    heading = [(*lead, *group.names), *([picked(units)] if units else [])]
    body = {
        number: cells
        for number, cells in zip(grid.numbers[start:], map(picked, grid.rows[start:]), strict=True)
        if not all(map(is_missing, cells[len(lead) :]))
    }
    return grid._replace(
        origin=f"{grid.origin}, under {group.sample!r}",
        name=f"{grid.name}: {group.sample}" if grid.source else group.sample,
        source=grid.source or grid.name,
        numbers=[*grid.numbers[start - len(heading) : start], *body],
        rows=[*heading, *body.values()],
        comments={},
        is_titled=True,
        is_one_view=True,
    )
