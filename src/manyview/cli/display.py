"""A fit's progress and findings, for people and for programs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar

from manyview.cli.terminal import literal, messages, plain_table, print_table, results, say
from manyview.core.views import Dataset, View
from manyview.data.units import value_units
from manyview.fitting.fit import Findings
from manyview.model.names import Names, quoted
from manyview.model.scores import GOOD_SCORE, worst_view_score
from manyview.model.selection import Found
from manyview.native.problem import EXACT_LOSS
from manyview.native.search import Progress

_MOST_VIEWS = 50
_SECONDS_BETWEEN_LINES = 5


@contextmanager
def live_progress(dataset: Dataset) -> Iterator[Callable[[Progress], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    lines_written = 0

    def show(progress: Progress) -> None:
        nonlocal lines_written
        best = progress.best()
        law = replace(best.model, names=Names(dataset.inputs, dataset.output)) if best else ""
        effort = f"{progress.seconds:.0f} s, {progress.candidates:,} candidates"
        status = f"{effort}, loss {progress.loss:.3g}: {law}"
        if messages.is_terminal:
            live.update(Group(ProgressBar(1, progress.done, width=40), "", literal(status)))
        elif progress.seconds >= (lines_written + 1) * _SECONDS_BETWEEN_LINES:
            lines_written += 1
            say(status)

    live = Live(console=messages, transient=True, redirect_stdout=False)
    if messages.is_terminal:
        live.start()
    try:
        yield show
    finally:
        live.stop()


def scores(found: Found, views: Sequence[View]) -> dict[str, float]:
    model = found.model
    score = worst_view_score(model, views, [view.scale for view in views], model.n_params)
    counts = {"size": model.size, "n_params": model.n_params, "n_constants": model.n_constants}
    return {**counts, "train_mse": score.value, "loss": found.loss, **found.criteria}


def as_json(findings: Findings, views: Sequence[View], n_top: int) -> dict[str, Any]:
    def entries(models: Sequence[Found]) -> list[dict[str, Any]]:
        return [
            {"model": one.model.to_dict()}
            | {
                name: value if math.isfinite(value) else None
                for name, value in scores(one, views).items()
            }
            for one in models
        ]

    content: dict[str, Any] = {
        "model": findings.chosen.model.to_dict(),
        "front": entries(findings.front),
    }
    content |= {"rivals": entries(findings.rivals)}
    if findings.ended_by:
        agreeing, searches = findings.agreement
        content["search"] = {"ended_by": findings.ended_by, "agreeing": agreeing, "of": searches}
    return content | ({"top": entries(findings.top[:n_top])} if n_top else {})


def show_findings(findings: Findings, views: Sequence[View], criterion: str, n_top: int) -> None:
    if len(findings.front) > 1:
        _show_models("The best law of each size", findings.front, findings.chosen, criterion)
    if n_top:
        _show_models("The laws of lowest loss", findings.top[:n_top], findings.chosen, criterion)
    show_law(findings, views, results)
    if findings.ended_by:
        results.print(f"\n{_confidence(findings)}", soft_wrap=True)
    if findings.rivals:
        _show_models(
            "The data can hardly tell it from", findings.rivals, findings.chosen, criterion
        )


def _confidence(findings: Findings) -> str:
    agreeing, searches = findings.agreement
    if findings.chosen.loss < EXACT_LOSS:
        return "This law fits the data exactly."
    if agreeing > 1:
        return f"{agreeing} of {searches} independent searches found this law."
    return (
        "No two independent searches agreed on this law, so another seed may give another. "
        "Search for longer, or with a smaller --max-size."
    )


def _show_models(title: str, models: Sequence[Found], chosen: Found, criterion: str) -> None:
    criterion = criterion if criterion in chosen.criteria else "mdl"
    table = plain_table("", "size", "loss", criterion.upper(), "law")
    table.columns[-1].justify = "left"
    for one in models:
        numbers = str(one.model.size), f"{one.loss:.2e}", f"{one.criteria[criterion]:.1f}"
        law = literal(str(one.model).removeprefix(f"{quoted(one.model.names.output)} = "))
        table.add_row(">" * (one is chosen), *numbers, law, style="bold" * (one is chosen))
    results.print(f"\n{title}")
    print_table(results, table)


def show_law(findings: Findings, views: Sequence[View], console: Console) -> None:
    model, errors, values = (
        findings.chosen.model,
        findings.uncertainty,
        scores(findings.chosen, views),
    )
    labels, units = model.labels(), value_units(model)
    console.print(literal(f"\n{model}\n", "bold"), soft_wrap=True)
    for name, value in model.constants.items():
        shown = with_error(value, errors.constants.get(name, math.nan))
        shown = f"{shown} {units[name][0]}".strip()
        console.print(literal(f"{labels[name]} = {shown}  (shared by all views)"))
    if model.n_params:
        # The unit of the A in A*X**B differs between views, and then stands in each cell.
        common = {name: set(units[name]).pop() for name in units if len(set(units[name])) == 1}
        heads = [
            f"{labels[name]} ({common[name]})" if common.get(name) else labels[name]
            for name in model.parameter_names
        ]
        table = plain_table("view", "rows", *heads)
        table.columns[0].justify = "left"
        for index, view in enumerate(views[:_MOST_VIEWS]):
            fitted, spread = model.parameters[view.name], errors.parameters[view.name]
            cells = [
                with_error(fitted[name], spread[name])
                + f" {units[name][index]}" * (name not in common)
                for name in model.parameter_names
            ]
            table.add_row(literal(view.name), str(len(view)), *cells)
        console.print(end="\n" * bool(model.constants))
        print_table(console, table)
        if len(views) > _MOST_VIEWS:
            console.print(f"and {len(views) - _MOST_VIEWS:,} more views, which --out saves")
    if model.constants and findings.constants_by and len(views) > 1:
        console.print(f"\n{_objective(findings.constants_by)}", soft_wrap=True)
    lines = [
        f"\nWorst view's reduced MSE: {values['train_mse']:.2e} "
        f"(the 2025 study calls under {GOOD_SCORE:g} good).",
        *[f"Reduced chi-squared: {values['loss']:.3g}."] * (views[0].sigma is not None),
        "Size {size}, MDL {mdl:.1f}, BIC {bic:.1f}, AIC {aic:.1f}.".format(**values),
    ]
    console.print("\n".join(lines), soft_wrap=True)


def _objective(aggregation: str) -> str:
    if aggregation == "pooled":
        return "Shared constants are fitted by least squares over all rows."
    return (
        f"Shared constants are fitted for the {aggregation} of the views' losses. "
        "--formula fits them by least squares."
    )


def with_error(value: float, error: float) -> str:
    """The value to at least four digits, and to the second digit of its error."""
    if math.isnan(error):
        return f"{value:.5g}"
    settled = (
        math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
        if value and 0 < error < math.inf
        else 0
    )
    return f"{value:.{min(max(settled, 4), 10)}g} ± {float(f'{error:.2g}'):g}"
