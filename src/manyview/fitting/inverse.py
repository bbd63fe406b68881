"""The input at which a law gives a y, as an unknown is read off a standard curve."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import Floats
from manyview.data.roles.columns import Columns, column_names, find_column, read_numbers
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table
from manyview.data.values.limits import without_limit_marks
from manyview.data.values.units import without_unit
from manyview.errors import UserError, counted
from manyview.fitting.predicting import Predictor
from manyview.fitting.printed_rows import Rows, unlike

_POINTS, _HALVINGS = 600, 70
_SIMULATED_STRIDE = 10  # of those points, where the band comes from draws
_DECADES = 9  # beyond the fitted inputs, in units of their range

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inverter:
    """An interval holds the inputs at which the band holds y."""

    predictor: Predictor

    @property
    def header(self) -> list[str]:
        return [*self.predictor.header, "note"]

    def of_view(
        self, y: Floats, others: Floats, view: str, sigma: Floats | None = None
    ) -> list[list[object]]:
        """`others` are the inputs after the first, which is the one that is sought."""
        model, rows = self.predictor.model, []
        if model.names.outputs:
            raise UserError("An inverse needs a law with one y column.")
        if not {"X", "X1"} & {*model.labels()}:
            raise UserError("The law doesn't use its first input, so it has no inverse.")
        scatters, is_new = (
            model.inference.views if model.inference else {},
            self.predictor.is_new(view),
        )
        known = scatters.values() if is_new else [scatters[view]] if view in scatters else []
        ends = [end[0] for one in known for end in one.box or ()]
        span = (min(ends), max(ends)) if ends else None
        for at, (target, rest) in enumerate(zip(y, others, strict=True)):

            def misses(
                predictor: Predictor,
                x: Floats,
                target: float = target,
                rest: Floats = rest,
                at: int = at,
            ) -> Floats:
                X = np.column_stack([x, np.tile(rest, (len(x), 1))])
                own = None if sigma is None else np.full(len(x), sigma[at])
                return predictor.of_view(X, view, own) - target

            rows.append(self._solved(misses, span, _SIMULATED_STRIDE if is_new else 1))
        return rows

    def _solved(
        self,
        misses: Callable[[Predictor, Floats], Floats],
        span: tuple[float, float] | None,
        stride: int,
    ) -> list[object]:
        grid, blank = _grid(span), [""] * len(self.predictor.header)
        plain = replace(self.predictor, interval=None)
        roots = _roots(lambda x: misses(plain, x)[:, 0], grid, misses(plain, grid)[:, 0])
        inside = roots[(roots >= span[0]) & (roots <= span[1])] if span else roots[roots >= 0]
        roots = inside if len(inside) else roots
        if not len(roots):
            where = " at any input from 0 up" if grid[0] >= 0 else ""
            return [*blank, f"no solution: the law doesn't cross this y{where}"]
        if len(roots) > 1:
            shown = ", ".join(f"{one:.6g}" for one in roots[:4]) + (
                ", ..." if len(roots) > 4 else ""
            )
            return [*blank, f"{'two' if len(roots) == 2 else 'several'} solutions: {shown}"]
        note = "outside the fitted inputs" if span and not len(inside) else ""
        if not self.predictor.interval:
            return [float(roots[0]), note]
        if np.isnan(misses(self.predictor, roots)).any():
            return [float(roots[0]), np.nan, np.nan, note]

        def outside(x: Floats) -> Floats:
            edges = misses(self.predictor, x)
            return np.maximum(edges[:, 1], -edges[:, 2])

        ends = []
        for side, open_end in (
            (grid[grid < roots[0]][::-1], 0.0 if grid[0] >= 0 else -np.inf),
            (grid[grid > roots[0]], np.inf),
        ):
            path = np.append(roots, side[::-stride][::-1])
            first = np.flatnonzero(outside(path)[1:] > 0)[:1]
            ends.append(
                float(_bisected(outside, path[first], path[first + 1])[0])
                if len(first)
                else open_end
            )
        return [float(roots[0]), *ends, note]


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
        for view, row, side, texts in zip(views, values, sides, cells, strict=True):
            added: list[object] = [
                *[""] * len(predictor.header),
                "y is beyond a limit" if side else "a value is missing",
            ]
            if view and not side and not np.isnan(row).any():
                (added,) = inverter.of_view(
                    row[:1],
                    row[None, 1 : len(wanted)],
                    known[view],
                    row[-1:] if columns.sigma else None,
                )
            rows.append([*([] if append else [view]), *texts, *added])
    if unsolved := sum(row[-len(inverter.header)] == "" for row in rows):
        logger.warning(
            "No single input for %s. The column note says why.", counted(unsolved, "row")
        )
    return rows


def _grid(span: tuple[float, float] | None) -> Floats:
    """Inputs that were never negative stay so."""
    if not span:
        return np.concatenate(
            [-np.geomspace(1e15, 1e-15, 3 * _POINTS), [0], np.geomspace(1e-15, 1e15, 3 * _POINTS)]
        )
    (low, high), steps = (
        span,
        ((span[1] - span[0]) or abs(span[1]) or 1)
        * np.geomspace(10.0**-_DECADES, 10.0**_DECADES, 2 * _POINTS),
    )
    grid = np.concatenate([np.linspace(low, high, _POINTS), low - steps, low + steps, high + steps])
    return np.unique(np.concatenate([grid[grid >= 0], [0], steps]) if low >= 0 else grid)


def _roots(miss: Callable[[Floats], Floats], grid: Floats, misses: Floats) -> Floats:
    first = np.flatnonzero(np.sign(misses[:-1]) * np.sign(misses[1:]) < 0)
    beside = np.pad(misses, 1, constant_values=np.nan)
    is_hit = (
        (misses == 0) & (beside[:-2] != 0) & (beside[2:] != 0)
    )  # and no asymptote that rounds to y
    found = _bisected(miss, grid[first], grid[first + 1])
    is_root = np.abs(miss(found)) <= np.minimum(
        np.abs(misses[first]), np.abs(misses[first + 1])
    )  # and no pole or jump
    return np.unique(np.append(found[is_root], grid[is_hit]))


def _bisected(function: Callable[[Floats], Floats], start: Floats, end: Floats) -> Floats:
    is_above = function(end) > 0
    for _ in range(_HALVINGS if len(start) else 0):
        middle = (start + end) / 2
        is_past = (function(middle) > 0) == is_above
        start, end = np.where(is_past, start, middle), np.where(is_past, middle, end)
    return end
