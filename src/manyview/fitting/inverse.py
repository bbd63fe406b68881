"""The input at which a law gives a y, as an unknown is read off a standard curve."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Array, Floats
from manyview.data.roles.columns import Columns, column_names, find_column, read_numbers
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table
from manyview.data.values.limits import without_limit_marks
from manyview.errors import UserError, counted
from manyview.fitting.predicting import Predictor
from manyview.fitting.printed_rows import Rows, unlike

_POINTS = 600  # of the grid over the fitted inputs, on which crossings are looked for
_DECADES = 9  # beyond the fitted inputs, in units of their range
_TARGETS = 500  # at a time, so that memory doesn't grow with their number
_MOST_SHOWN = 4  # solutions
# An interval's ends are looked for at these distances from the solution, in units of the fitted
# range. They are tried in stages, since a band far out is slow and seldom needed.
_LADDERS = np.geomspace(2.0**-9, 1, 19), np.geomspace(2.0**0.5, 2.0**30, 60)
# A bracket is cut into so many parts at a time, so many times. A last interpolation then gives all
# digits of a solution, and eight of an interval's end.
_PARTS, _CUTS, _CUTS_FOR_ENDS = 8, 8, 4

Miss = Callable[[Floats, Array], Floats]  # at these inputs, of the unknowns with these numbers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inverter:
    """An interval holds the inputs at which the band holds y."""

    predictor: Predictor

    @property
    def header(self) -> list[str]:
        return [*self.predictor.header, "note"]

    def of_rows(
        self, y: Floats, others: Floats, views: Sequence[str], sigma: Floats | None = None
    ) -> list[list[object]]:
        """`others` are the inputs after the first, which is the one that is sought.

        Unknowns that are read off the same curve are solved together.
        """
        model = self.predictor.model
        if model.names.outputs:
            raise UserError("An inverse needs a law with one y column.")
        if not {"X", "X1"} & {*model.labels()}:
            raise UserError("The law doesn't use its first input, so it has no inverse.")
        alike: dict[tuple[str, bytes], list[int]] = {}
        for row, (view, inputs) in enumerate(zip(views, others, strict=True)):
            alike.setdefault((view, inputs.tobytes()), []).append(row)
        answers: dict[int, list[object]] = {}
        for (view, _), members in alike.items():
            for first in range(0, len(members), _TARGETS):
                rows = members[first : first + _TARGETS]
                sigmas = None if sigma is None else sigma[rows]
                curve = _Curve(self.predictor, view, others[rows[0]], y[rows], sigmas)
                answers.update(zip(rows, curve.answers(), strict=True))
        return [answers[row] for row in range(len(y))]


@dataclass(frozen=True)
class _Curve:
    """One view's, with the y of its unknowns."""

    predictor: Predictor
    view: str
    others: Floats
    y: Floats
    sigma: Floats | None

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """Of the fitted inputs. A new view of a population has that of all."""
        inference = self.predictor.model.inference
        scatters = inference.views if inference else {}
        names = scatters if self.predictor.is_new(self.view) else {self.view} & scatters.keys()
        ends = [corner[0] for name in names for corner in scatters[name].box]
        return (min(ends), max(ends)) if ends else None

    @property
    def lowest(self) -> float:
        """Inputs that were never negative stay so."""
        return 0.0 if self.span and self.span[0] >= 0 else -np.inf

    def answers(self) -> list[list[object]]:
        everyone, blank = range(len(self.y)), [""] * len(self.predictor.header)
        inner, outer = _grids(self.span)
        solutions = self._solutions(inner, np.array(everyone))
        if outside := [unknown for unknown in everyone if not len(solutions[unknown])]:
            solutions |= self._solutions(outer, np.array(outside))
        single = np.array([unknown for unknown in everyone if len(solutions[unknown]) == 1], int)
        ends: dict[int, list[float]] = {}
        if self.predictor.interval and len(single):
            roots = np.array([solutions[unknown][0] for unknown in single])
            ends = dict(zip(single, self._intervals(roots, single).tolist(), strict=True))

        answers: list[list[object]] = []
        for unknown in everyone:
            roots = solutions[unknown]
            if len(roots) == 1:
                note = "outside the fitted inputs" if self.span and unknown in outside else ""
                answers.append([float(roots[0]), *ends.get(unknown, ()), note])
            else:
                answers.append([*blank, self._excuse(roots)])
        return answers

    def _excuse(self, roots: Floats) -> str:
        if not len(roots):
            where = " at any input from 0 up" if self.lowest == 0 else ""
            return f"no solution: the law doesn't cross this y{where}"
        shown = [f"{root:.6g}" for root in roots[:_MOST_SHOWN]] + ["..."] * (
            len(roots) > _MOST_SHOWN
        )
        return f"{'two' if len(roots) == 2 else 'several'} solutions: {', '.join(shown)}"

    def _predicted(self, predictor: Predictor, x: Floats, sigma: Floats | None = None) -> Floats:
        X = np.column_stack([x, np.tile(self.others, (len(x), 1))])
        return predictor.of_view(X, self.view, sigma)

    @np.errstate(all="ignore")
    def _solutions(self, grid: Floats, unknowns: Array) -> dict[int, Floats]:
        """All on this grid, for each of these unknowns."""
        plain = replace(self.predictor, interval=None)

        def miss(x: Floats, numbers: Array) -> Floats:
            return self._predicted(plain, x)[:, 0] - self.y[numbers]

        misses = self._predicted(plain, grid)[:, 0] - self.y[unknowns, None]
        rows, first = np.nonzero(np.sign(misses[:, :-1]) * np.sign(misses[:, 1:]) < 0)
        owners, before, after = unknowns[rows], misses[rows, first], misses[rows, first + 1]
        found = _crossings(miss, owners, grid[first], grid[first + 1], before, after, _CUTS)
        if len(found):  # a pole or a jump changes the sign too
            is_root = np.abs(miss(found, owners)) <= np.minimum(np.abs(before), np.abs(after))
            owners, found = owners[is_root], found[is_root]
        # A point of the grid may be a solution itself, but not an asymptote that rounds to y.
        is_zero = np.pad(misses == 0, [(0, 0), (1, 1)])
        is_hit = is_zero[:, 1:-1] & ~is_zero[:, :-2] & ~is_zero[:, 2:]
        return {
            unknown: np.sort(np.append(found[owners == unknown], grid[hits]))
            for unknown, hits in zip(unknowns, is_hit, strict=True)
        }

    @np.errstate(all="ignore")
    def _intervals(self, roots: Floats, unknowns: Array) -> Floats:
        """By unknown and side: where the band first leaves y, on the way out from the solution."""

        def outside(x: Floats, numbers: Array) -> Floats:
            sigma = None if self.sigma is None else self.sigma[numbers]
            _, lower, upper = self._predicted(self.predictor, x, sigma).T - self.y[numbers]
            return np.maximum(lower, -upper)

        starts, owners = roots.repeat(2), unknowns.repeat(2)
        signs, ends = (
            np.resize([-1.0, 1.0], len(starts)),
            np.resize([self.lowest, np.inf], len(starts)),
        )
        unit = (self.span[1] - self.span[0] if self.span else 0) or np.abs(starts) + (starts == 0)
        pending, reached = np.arange(len(starts)), 0.0
        for ladder in _LADDERS:
            steps = (signs * unit)[pending, None] * np.append(reached, ladder)
            x = np.maximum(starts[pending, None] + steps, self.lowest)
            misses = outside(x.ravel(), owners[pending].repeat(x.shape[1])).reshape(x.shape)
            has_band, has_left = ~np.isnan(misses[:, 0]) | (reached > 0), (misses[:, 1:] > 0).any(1)
            ends[pending[~has_band]] = np.nan
            rows = np.flatnonzero(has_band & has_left)
            first = np.argmax(misses[rows, 1:] > 0, axis=1)
            inside, beyond = (rows, first), (rows, first + 1)
            bracket = x[inside], x[beyond], misses[inside], misses[beyond]
            ends[pending[rows]] = _crossings(
                outside, owners[pending[rows]], *bracket, _CUTS_FOR_ENDS
            )
            pending, reached = pending[has_band & ~has_left & (x[:, -1] > self.lowest)], ladder[-1]
            if not len(pending):
                break
        return ends.reshape(-1, 2)


def _crossings(
    miss: Miss, owners: Array, start: Floats, end: Floats, before: Floats, after: Floats, cuts: int
) -> Floats:
    """Where each bracket's miss first takes the sign that it has `after`, at the bracket's end."""
    rows, shares = np.arange(len(start)), np.linspace(0, 1, _PARTS + 1)
    for _ in range(cuts if len(start) else 0):
        x = start[:, None] + (end - start)[:, None] * shares
        inner = miss(x[:, 1:-1].ravel(), owners.repeat(_PARTS - 1)).reshape(len(x), -1)
        misses = np.column_stack([before, inner, after])
        first = np.argmax(np.sign(misses[:, 1:]) == np.sign(after)[:, None], axis=1)
        start, end = x[rows, first], x[rows, first + 1]
        before, after = misses[rows, first], misses[rows, first + 1]
    share = before / (before - after)
    return start + (end - start) * np.where(np.isfinite(share), share, 1).clip(0, 1)


def _grids(span: tuple[float, float] | None) -> tuple[Floats, Floats]:
    """Of the inputs that are tried first, and of those that are tried if no solution lies there."""
    if not span:
        positive = np.append(0, np.geomspace(1e-15, 1e15, 3 * _POINTS))
        return positive, -positive[::-1]
    low, high = span
    steps = np.geomspace(10.0**-_DECADES, 10.0**_DECADES, 2 * _POINTS) * (
        high - low or abs(high) or 1
    )
    grid = np.concatenate([np.linspace(low, high, _POINTS), low - steps, low + steps, high + steps])
    grid = np.unique(np.concatenate([grid[grid >= 0], [0], steps]) if low >= 0 else grid)
    return grid[(low <= grid) & (grid <= high)], grid


def inverted_rows(
    predictor: Predictor, tables: Sequence[Table], columns: Columns, append: bool
) -> Rows:
    """In the files' order. With `append`, they keep all their cells."""
    inverter, wanted = Inverter(predictor), [str(columns.y), *columns.x]
    labels = [labels_of(table, columns.views) for table in tables]
    known = predictor.known_as(
        {label for own in labels for label in own} - {""}, bool(columns.views)
    )
    # A sigma that came from cells like 5.4±1.1 is no column of the user's.
    typed = [name for name in column_names(tables[0]) if name != f"±{without_unit(wanted[0])}"]
    kept = typed if append else ["view", *wanted]
    rows: Rows = [[*kept, *unlike(kept, inverter.header)]]
    for table, views in zip(tables, labels, strict=True):
        plain, sides = without_limit_marks(table, wanted[0], 0.0)
        values = read_numbers(plain, [*wanted, *filter(None, [columns.sigma])], columns.sigma)
        cells = zip(
            *(table.texts(find_column(table, name)) for name in (typed if append else wanted)),
            strict=True,
        )
        is_asked = np.array([*map(bool, views)]) & (sides == 0) & ~np.isnan(values).any(axis=1)
        asked = values[is_asked]
        owners = [known[view] for view in compress(views, is_asked)]
        sigma = asked[:, -1] if columns.sigma else None
        answers = iter(inverter.of_rows(asked[:, 0], asked[:, 1 : len(wanted)], owners, sigma))
        for view, is_answered, side, texts in zip(views, is_asked, sides, cells, strict=True):
            excuse = "y is beyond a limit" if side else "a value is missing"
            added = next(answers) if is_answered else [*[""] * len(predictor.header), excuse]
            rows.append([*([] if append else [view]), *texts, *added])
    if unsolved := sum(row[-len(inverter.header)] == "" for row in rows):
        logger.warning(
            "No single input for %s. The column note says why.", counted(unsolved, "row")
        )
    return rows
