"""A fit's findings, as blocks of text."""

from collections.abc import Iterator, Sequence

import pandas as pd

from manyview.core.errors import counted, listed
from manyview.core.views import Dataset
from manyview.data.units import value_units
from manyview.fitting.blocks import Block, Grid, Summary
from manyview.fitting.data_frames import goodness_frame
from manyview.fitting.estimate import Estimate
from manyview.fitting.explanations import (
    left_out_blocks,
    name_blocks,
    other_name_blocks,
    relation_blocks,
)
from manyview.fitting.findings import Findings
from manyview.fitting.rounding import Rounded, rounded_values
from manyview.model.names import quoted
from manyview.model.selection import Found
from manyview.native.problem import EXACT_LOSS

MOST_VIEWS = 50  # in a terminal
_MOST_NAMED = 8
_ON_BOUND = " (on bound)"
_RESIDUALS = {"constant": "", "relative": ", from relative residuals", "log": ", in logarithms"}


def summarise(findings: Findings, dataset: Dataset) -> Summary:
    blocks = [
        what_was_read(dataset),
        *(f"Warning: {warning}" for warning in findings.warnings),
        *front_blocks(findings),
        findings.chosen.model,
        *law_blocks(findings, most_views=None),
    ]
    return Summary("\n\n".join(map(str, blocks)))


def what_was_read(dataset: Dataset) -> str:
    views, n_rows = dataset.views, sum(map(len, dataset.views))

    def column(name: str) -> str:
        return f"{name} ({dataset.units[name]})" if name in dataset.units else name

    inputs = dataset.inputs[: len(dataset.inputs) - len(dataset.conditions)]
    named = [f"{view.name} ({len(view):,})" for view in views[:_MOST_NAMED]]
    named += [f"{len(views) - _MOST_NAMED:,} more"] * (len(views) > _MOST_NAMED)
    roles = f"{column(dataset.output)} against {', '.join(map(column, inputs))}"
    roles += f", at each {listed([*map(column, dataset.conditions)])}" * bool(dataset.conditions)
    by_column = f", from the column {dataset.view_column}" * bool(dataset.view_column)
    parts = [
        f"{counted(len(views), 'view')}, {counted(n_rows, 'row')}: {roles}",
        f", with errors from {dataset.sigma_column}" * bool(dataset.sigma_column),
        f"\nViews{by_column}: {listed(named)}" * bool(len(views) > 1 or by_column),
        f"\nColumns not used: {', '.join(dataset.unused)}" * bool(dataset.unused),
        f"\nRows left out: {dataset.rows_left_out:,}" * bool(dataset.rows_left_out),
    ]
    return "".join(parts)


def front_blocks(findings: Findings, n_top: int = 0) -> Iterator[Block]:
    findings = findings.curve or findings
    if len(findings.front) > 1:
        yield _models("The best law of each size", findings.front, findings)
    if n_top:
        yield _models("The laws of lowest loss", findings.top[:n_top], findings)


def law_blocks(findings: Findings, most_views: int | None = MOST_VIEWS) -> Iterator[Block]:
    """What follows the law itself."""
    estimate = findings.estimate
    yield from name_blocks(findings)
    yield from relation_blocks(findings)
    yield from _values(estimate, most_views)
    yield _goodness(estimate, most_views)
    criteria = {name.upper(): value for name, value in findings.criteria.items()}
    figures = ", ".join(f"{name} {value:.1f}" for name, value in criteria.items())
    yield "\n".join([*_method(estimate), f"Size {estimate.model.size}, {figures}."])
    yield from left_out_blocks(findings)
    findings = findings.curve or findings
    if findings.ended_by:
        yield _confidence(findings)
    yield from other_name_blocks(findings)
    if findings.rivals:
        yield _models("The data can hardly tell it from", findings.rivals, findings)


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def _values(estimate: Estimate, most_views: int | None) -> Iterator[Block]:
    model, views, rounded = estimate.model, estimate.views, rounded_values(estimate)
    labels, units, n_params = model.labels(), value_units(model), estimate.free.n_params
    order = {name: place for place, name in enumerate(model.parameters)}
    title = f"{percent(estimate.level)} interval"

    def value(row: int, column: int, with_unit: bool = True) -> str:
        unit = units[estimate.names[column]][order[views[row].name]] * with_unit
        return f"{rounded[row][column]} {unit}".strip() + _ON_BOUND * bool(
            estimate.on_bound[row, column]
        )

    def interval(row: int, column: int) -> str:
        return span(rounded[row][column], *estimate.intervals[row, column])

    listed_once = range(0 if len(views) == 1 else n_params, len(estimate.names))
    shared = "shared by all views; " * (len(views) > 1)
    lines = [
        f"{labels[estimate.names[one]]} = {value(0, one)}  ({shared}{title} {interval(0, one)})"
        for one in listed_once
    ]
    lines += [
        f"{labels[name]} = {held:.15g} {units[name][0]}".strip() + "  (fixed)"
        for name, held in estimate.fixed.items()
    ]
    yield from ["\n".join(lines)] * bool(lines)
    if len(views) > 1 and n_params:
        # The unit of the A in A*X**B differs between views, and then stands in each cell.
        own, rows = estimate.names[:n_params], range(len(views))[:most_views]
        common = {name: units[name][0] for name in own if len(set(units[name])) == 1}
        heads = [labels[name] + f" ({common.get(name)})" * bool(common.get(name)) for name in own]
        values = [
            [views[row].name, str(len(views[row]))]
            + [value(row, column, name not in common) for column, name in enumerate(own)]
            for row in rows
        ]
        yield Grid("", ["view", "rows", *heads], values, note=_more(len(views), most_views))
        ends = [[views[row].name, *(interval(row, one) for one in range(n_params))] for row in rows]
        yield Grid(f"{title}s", ["view", *heads], ends)
    if any(
        one.is_lengthened and one.place < Rounded.of(one.value, one.error).place - 1
        for row in rounded
        for one in row
    ):
        yield "Some values offset each other, so they have the digits that reproduce the curve."


def span(rounded: Rounded, low: float, high: float) -> str:
    return "unknown" if pd.isna(low) else f"{rounded.end(low)} to {rounded.end(high)}"


def _more(n_views: int, most_views: int | None) -> str:
    hidden = n_views - (most_views or n_views)
    return f"and {counted(hidden, 'more view')}, which --out saves" if hidden > 0 else ""


def _goodness(estimate: Estimate, most_views: int | None) -> Grid:
    frame = goodness_frame(estimate)
    frame = pd.concat([frame[:-1][: most_views if len(frame) > 2 else 0], frame[-1:]])
    heads = {"rows": "rows", "dof": "dof", "rss": "RSS", "r2": "R²", "chi2": "χ²", "p": "p"}
    forms = {"rss": ".4g", "r2": ".4f", "chi2": ".4g", "p": ".2g"}
    columns = [
        ["" if pd.isna(one) else format(one, forms.get(name, "d")) for one in frame[name]]
        for name in frame
    ]
    title = f"Goodness of fit{_RESIDUALS[estimate.noise.errors]}"
    return Grid(
        title,
        ["view", *(heads[name] for name in frame)],
        list(zip(frame.index, *columns, strict=True)),
    )


def _method(estimate: Estimate) -> Iterator[str]:
    aggregation = estimate.method.aggregation
    if not estimate.free.n_constants or len(estimate.views) == 1:
        return
    if aggregation != "pooled":
        yield (
            f"Shared constants are fitted for the {aggregation} of the views' losses. "
            "--formula fits them by least squares."
        )
    else:
        yield "Shared constants are fitted by least squares over all rows."
        if estimate.views[0].sigma is None:
            yield (
                "Errors take the noise to be the same in all views."
                if estimate.levels.is_pooled
                else "The views differ in noise, and the errors allow for that."
            )
    if not estimate.is_profiled:
        yield "With that aggregation, intervals come from the standard errors alone."


def _confidence(findings: Findings) -> str:
    agreeing, searches = findings.agreement
    if findings.chosen.loss < EXACT_LOSS:
        return "This law fits the data exactly."
    if findings.naming.law and not agreeing:
        return "This law comes from the library, and the search found no clearly better one."
    if agreeing > 1 or findings.naming.law:
        return f"{agreeing} of {searches} independent searches found this law."
    return (
        "No two independent searches agreed on this law, so another seed may give another. "
        "Search for longer, or with a smaller --max-size."
    )


def _models(title: str, models: Sequence[Found], findings: Findings) -> Grid:
    chosen = findings.chosen
    criterion = findings.criterion if findings.criterion in chosen.criteria else "mdl"
    rows = [
        [
            ">" * (one is chosen),
            str(one.model.size),
            f"{one.loss:.2e}",
            f"{one.criteria[criterion]:.1f}",
            str(one.model).removeprefix(f"{quoted(one.model.names.output)} = "),
        ]
        for one in models
    ]
    return Grid(title, ["", "size", "loss", criterion.upper(), "law"], rows, words=(0, 4))
