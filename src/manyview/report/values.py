"""A fit's values as tables: for a screen, and for a paper."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Floats
from manyview.data.values.units import scales_in_powers, value_units
from manyview.errors import counted, listed
from manyview.expression.latex import name_latex
from manyview.inference.estimate import Estimate
from manyview.model.collapse import smooth_symbols
from manyview.report.rounding import Rounded, rounded_values
from manyview.report.tables import Block, Cell, Table, text_cell, text_table

_SCREEN = 80  # columns


class Values:
    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.rounded, model = estimate, rounded_values(estimate), estimate.model
        self.labels, self.title = model.labels(), f"{100 * estimate.level:g}% interval"
        self.hidden = smooth_symbols(model)
        order = {name: place for place, name in enumerate(model.parameters)}
        self.units = {
            name: [units[order[view.name]] for view in estimate.views]
            for name, units in value_units(model).items()
        }

    def blocks(self, most_views: int | None, verbose: bool) -> Iterator[Block]:
        estimate = self.estimate
        has_views = len(estimate.views) > 1
        scope = "shared by all views; " if has_views else ""
        lines = []
        for at, name in enumerate(estimate.names):
            is_constant = at >= estimate.free.n_params
            note = f"{scope}{self.title} {self._span(0, at)}"
            note = "as fitted before" if is_constant and estimate.earlier else note
            if (is_constant or not has_views) and (verbose or name not in self.hidden):
                lines.append(f"{self.labels[name]} = {self._value(0, at)}  ({note})")
        lines += [
            f"{self.labels[name]} = {held:.15g} {self.units[name][0]}".strip() + "  (fixed)"
            for name, held in estimate.fixed.items()
        ]
        lines += [
            f"The prior of {parameter.name}{f' in {view}' if view else ''} "
            f"is {mean:g} ± {deviation:g}."
            for parameter in estimate.problem.parameters
            for mean, deviation, view in parameter.priors
            if deviation
        ]
        if lines:
            yield "\n".join(lines)
        if has_views and estimate.free.n_params:
            whole = self._by_view(most_views, with_errors=True)
            fits = verbose or max(map(len, str(whole).splitlines())) <= _SCREEN
            yield whole if fits else self._by_view(most_views, with_errors=False)
        if scales := scales_in_powers(estimate.model):
            each = [f"{without_unit(name)} / (1 {unit})" for name, unit in scales.items()]
            yield f"The fitted powers are of {listed(each)}."
        if verbose and any(
            one.is_lengthened and one.place < Rounded.of(one.value, one.error).place - 1
            for row in self.rounded
            for one in row
        ):
            yield "Some values offset each other, so they have the digits that reproduce the curve."

    def derived_blocks(
        self,
        table: Mapping[str, Floats],
        caption: str,
        most_views: int | None,
        without: str | None = None,
    ) -> Iterator[Block]:
        """Those that are the same in all views stand once."""
        views = self.estimate.views
        common = [
            name
            for name, column in table.items()
            if np.all((column == column[0]) | np.isnan(column))
        ]
        if common and without is None:
            yield "\n".join(
                "{} = {}  ({} {})".format(name, *_estimate(table[name][0], self.title))
                for name in common
            )
        if own := {name: column for name, column in table.items() if name not in common}:
            header = ["view", *(head for name in own for head in (name, self.title))]
            rows = [
                [
                    view.name,
                    *(text for column in own.values() for text in _estimate(column[row], "")[::2]),
                ]
                for row, view in enumerate(views[:most_views])
                if view.name != without
            ]
            yield text_table(caption, header, rows)

    def other_minimum(self, values: Floats, most_views: int | None) -> Iterator[Block]:
        estimate, n_params = self.estimate, self.estimate.free.n_params
        names = [self.labels[name] for name in estimate.names]
        found = [
            (view.name, row)
            for view, row in zip(estimate.views, values, strict=True)
            if not np.isnan(row[0])
        ]
        once = range(n_params if len(estimate.views) > 1 else 0, len(names))
        caption = "A second minimum fits about as well"
        caption += (
            ": " + ", ".join(f"{names[at]} = {found[0][1][at]:.4g}" for at in once) + "."
            if once
            else ":"
        )
        caption += " --start or --bound can choose it." if once else ""
        if once and (not n_params or len(estimate.views) == 1):
            yield caption
        else:
            rows = [
                [view, *(f"{one:.4g}" for one in row[:n_params])]
                for view, row in found[:most_views]
            ]
            note = (
                f"and in {counted(len(found) - len(rows), 'more view')}, which --verbose shows"
                if found[len(rows) :]
                else ""
            )
            yield text_table(caption, ["view", *names[:n_params]], rows, note=note)

    def for_a_paper(self, derived: Mapping[str, Floats], ratios: Mapping[str, Floats]) -> Table:
        """A row for each value, so that it suits any number of them."""
        estimate, views = self.estimate, self.estimate.views
        n_params, rows = estimate.free.n_params, []
        for at, name in enumerate(estimate.names):
            for row, view in enumerate(
                views if at < n_params else views[: name not in self.hidden]
            ):
                number, (low, high) = self.rounded[row][at], estimate.intervals[row, at]
                mark = r"\text{ (on bound)}" if estimate.on_bound[row, at] else ""
                ends = (
                    ""
                    if math.isnan(low)
                    else f"[{_math(number.end(low))},\\ {_math(number.end(high))}]"
                )
                if estimate.problem.is_pinned[row, at]:
                    held = _math(f"{number.value:.15g}")
                    rows.append(self._row(name, row, view.name, held, text_cell("fixed")))
                    continue
                rows.append(
                    self._row(
                        name,
                        row,
                        view.name if at < n_params else "all",
                        _with_error(number) + mark,
                        _math_cell(ends),
                    )
                )
        rows += [
            self._row(name, 0, "all", _math(f"{value:.15g}"), text_cell("fixed"))
            for name, value in estimate.fixed.items()
        ]
        for table, suffix in ((derived, ""), (ratios, r"\text{, ratio}")):
            for name, column in table.items():
                for row, view in enumerate(views):
                    value, _, ends = _estimate(column[row], "")
                    ends = (
                        ""
                        if ends == "unknown"
                        else "[{},\\ {}]".format(*map(_math, ends.split(" to ")))
                    )
                    label = "" if row else name_latex(name) + suffix
                    rows.append(
                        [
                            _math_cell(label),
                            text_cell(view.name),
                            _math_cell(_math(value)),
                            _math_cell(ends),
                            text_cell(""),
                        ]
                    )
        header = [*map(text_cell, ["", "View", "Value ± standard error", self.title, "Unit"])]
        is_kept = [True, len(views) > 1, True, True, any(map(any, self.units.values()))]
        header, *rows = ([*compress(row, is_kept)] for row in (header, *rows))
        return Table("", header, rows, "".join(compress("llrrl", is_kept)))

    def _row(self, name: str, row: int, view: str, value: str, ends: Cell) -> list[Cell]:
        label, unit = (
            "" if row else name_latex(self.labels[name]),
            self.units[name][row].replace("**", "^"),
        )
        return [_math_cell(label), text_cell(view), _math_cell(value), ends, text_cell(unit)]

    def _by_view(self, most_views: int | None, with_errors: bool) -> Table:
        views, own = self.estimate.views, self.estimate.free.parameter_names
        # The unit of the A in A*X**B differs between views, and then stands in each cell.
        common = {name: self.units[name][0] for name in own if len({*self.units[name]}) == 1}
        header = ["view", "rows"]
        for name in own:
            header += [
                f"{self.labels[name]} ({common[name]})" if common.get(name) else self.labels[name],
                self.title,
            ]
        rows = []
        for row, view in enumerate(views[:most_views]):
            rows.append([view.name, str(len(view))])
            for at, name in enumerate(own):
                rows[-1] += [
                    self._value(row, at, with_errors, name not in common),
                    self._span(row, at),
                ]
        hidden = len(views) - len(rows)
        note = f"and {counted(hidden, 'more view')}, which --verbose shows" if hidden else ""
        is_shrunken = self.estimate.model.population and self.estimate.model.population.is_random
        return text_table(
            "Each view, drawn toward the population" if is_shrunken else "", header, rows, note=note
        )

    def _value(self, row: int, at: int, with_error: bool = True, with_unit: bool = True) -> str:
        number, unit = self.rounded[row][at], self.units[self.estimate.names[at]][row]
        if self.estimate.problem.is_pinned[row, at]:
            return f"{number.value:.15g} {unit if with_unit else ''}".strip()
        text = str(number) if with_error else number.number(number.value)
        text = f"{text} {unit}" if unit and with_unit else text
        return f"{text} (on bound)" if self.estimate.on_bound[row, at] else text

    def _span(self, row: int, at: int) -> str:
        number, (low, high) = self.rounded[row][at], self.estimate.intervals[row, at]
        if self.estimate.problem.is_pinned[row, at]:
            return "fixed"
        return "unknown" if math.isnan(low) else f"{number.end(low)} to {number.end(high)}"


def _estimate(row: Floats, title: str) -> tuple[str, str, str]:
    """The value, the title and the interval, rounded as if that were four standard errors wide."""
    value, low, high = map(float, row)
    if not math.isfinite(value):
        return "undefined", title, "unknown"
    number = Rounded.of(value, min(value - low, high - value) / 2)
    return (
        number.number(value),
        title,
        "unknown" if math.isnan(low) else f"{number.end(low)} to {number.end(high)}",
    )


def _math_cell(latex: str) -> Cell:
    return Cell(None, "", [latex] if latex else [])


def _with_error(number: Rounded) -> str:
    if not math.isfinite(number.error):
        return _math(number.number(number.value))
    if not number.shares_its_power:
        return rf"{_math(number.number(number.value))} \pm {_math(number.number(number.error))}"
    both = rf"{number.digits(number.value)} \pm {number.digits(number.error)}"
    return rf"({both}) \times 10^{{{number.exponent}}}" if number.exponent else both


def _math(number: str) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", number).replace("inf", r"\infty")
