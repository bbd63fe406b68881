"""A fit's values as a table for a paper."""

import math
import re

from manyview.data.units import value_units
from manyview.fitting.estimate import Estimate
from manyview.fitting.rounding import Rounded, rounded_values
from manyview.fitting.summary import percent
from manyview.model.latex import escape_text, name_latex


def values_table(estimate: Estimate) -> str:
    """A row for each value, so that it suits any number of them. It breaks across pages."""
    model, views, n_params = estimate.model, estimate.views, estimate.free.n_params
    labels, units, rounded = model.labels(), value_units(model), rounded_values(estimate)
    order = {name: place for place, name in enumerate(model.parameters)}
    has_units, has_views = any(map(any, units.values())), len(views) > 1

    def row(view: str, name: str, *cells: str) -> str:
        kept = [name, *["{}" + view] * has_views, *cells[: 2 + has_units]]
        return " & ".join(kept) + r" \\"

    def fitted(view: int, column: int) -> str:
        name, number = estimate.names[column], rounded[view][column]
        low, high = estimate.intervals[view, column]
        return row(
            escape_text(views[view].name) if column < n_params else "all",
            f"${name_latex(labels[name])}$" if view == 0 else "",
            _with_error(number) + " (on bound)" * bool(estimate.on_bound[view, column]),
            "" if math.isnan(low) else f"$[{_math(number.end(low))},\\ {_math(number.end(high))}]$",
            escape_text(units[name][order[views[view].name]].replace("**", "^")),
        )

    groups = [[fitted(view, column) for view in range(len(views))] for column in range(n_params)]
    shared = [fitted(0, column) for column in range(n_params, len(estimate.names))]
    shared += [
        row(
            "all",
            f"${name_latex(labels[name])}$",
            f"${_math(f'{value:.15g}')}$",
            "fixed",
            escape_text(units[name][0]),
        )
        for name, value in estimate.fixed.items()
    ]
    between = "\n\\addlinespace\n" if has_views else "\n"
    interval = f"{escape_text(percent(estimate.level))} interval"
    lines = [
        r"% Needs \usepackage{amsmath, booktabs, longtable}.",
        rf"\begin{{longtable}}{{l{'l' * has_views}rr{'l' * has_units}}}",
        r"\toprule",
        row("View", "", r"Value $\pm$ standard error", interval, "Unit"),
        r"\midrule",
        r"\endhead",
        between.join("\n".join(group) for group in (*groups, shared) if group),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _with_error(number: Rounded) -> str:
    if not math.isfinite(number.error):
        return f"${_math(number.number(number.value))}$"
    both = rf"{number.digits(number.value)} \pm {number.digits(number.error)}"
    return rf"$({both}) \times 10^{{{number.exponent}}}$" if number.exponent else f"${both}$"


def _math(number: str) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", number).replace("inf", r"\infty")
