"""A fit's progress and findings, for people and for programs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar

from manyview.cli.terminal import literal, messages, plain_table, print_table, results, say
from manyview.core.views import Dataset
from manyview.fitting.blocks import Block
from manyview.fitting.data_frames import goodness_frame
from manyview.fitting.estimate import Estimate
from manyview.fitting.explanations import relation_texts
from manyview.fitting.findings import Findings
from manyview.fitting.summary import front_blocks, law_blocks
from manyview.model.names import Names
from manyview.model.selection import Found
from manyview.native.search import Progress

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def live_progress(dataset: Dataset) -> Iterator[Callable[[Progress], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    lines_written, names = 0, Names(dataset.without_conditions().inputs, dataset.output)

    def show(progress: Progress) -> None:
        nonlocal lines_written
        best = progress.best()
        law = replace(best.model, names=names) if best else ""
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


def as_json(findings: Findings, n_top: int) -> dict[str, Any]:
    def entries(models: Sequence[Found]) -> list[dict[str, Any]]:
        return [
            {"model": one.model.to_dict()}
            | {name: _number(value) for name, value in findings.scores(one).items()}
            for one in models
        ]

    goodness = goodness_frame(findings.estimate).astype(object).map(_number).to_dict("records")
    views = [view.name for view in findings.estimate.views]
    content: dict[str, Any] = {
        "model": findings.chosen.model.to_dict(),
        "name": findings.chosen.model.names.law,
        "front": entries(findings.front),
        "rivals": entries(findings.rivals),
        "intervals": _intervals(findings.estimate),
        "goodness": {"all": goodness[-1], "views": dict(zip(views, goodness, strict=False))},
        "warnings": findings.warnings,
    }
    if findings.naming.tied or findings.naming.runner_up:
        law, nats, obstacle = findings.naming.runner_up or (None, None, "")
        other = law and {"name": law.name, "lost_by": nats, "obstacle": obstacle or None}
        content["library"] = {"tied": findings.naming.tied, "runner_up": other}
    if conditioning := findings.conditioning:
        content["conditions"] = {
            "curve": conditioning.curve.to_dict(),
            "relations": relation_texts(findings),
            "left_out": {
                view: None if one.fitted else _number(one.error)
                for view, one in conditioning.left_out.items()
            },
        }
    if findings.ended_by:
        agreeing, searches = findings.agreement
        content["search"] = {"ended_by": findings.ended_by, "agreeing": agreeing, "of": searches}
    return content | ({"top": entries(findings.top[:n_top])} if n_top else {})


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _intervals(estimate: Estimate) -> dict[str, Any]:
    by_view = [
        {name: [*map(_number, ends)] for name, ends in zip(estimate.names, row, strict=True)}
        for row in estimate.intervals.tolist()
    ]
    model, fixed = estimate.model, {name: [one, one] for name, one in estimate.fixed.items()}
    return {
        "constants": {name: (by_view[0] | fixed)[name] for name in model.constant_names},
        "parameters": {
            view.name: {name: ends[name] for name in model.parameter_names}
            for view, ends in zip(estimate.views, by_view, strict=True)
        },
    }


def show_findings(findings: Findings, n_top: int) -> None:
    show_blocks(front_blocks(findings, n_top), results)
    show_law(findings, results)


def show_law(findings: Findings, console: Console) -> None:
    console.print(literal(f"\n{findings.chosen.model}", "bold"), soft_wrap=True)
    show_blocks(law_blocks(findings), console)


def show_blocks(blocks: Iterable[Block], console: Console) -> None:
    for block in blocks:
        console.print()
        if isinstance(block, str):
            console.print(literal(block), soft_wrap=True)
            continue
        table = plain_table(*block.header)
        for column in block.words:
            table.columns[column].justify = "left"
        for row in block.rows:
            table.add_row(*map(literal, row), style="bold" * (row[0] == ">"))
        console.print(literal(block.title), end="\n" * bool(block.title))
        print_table(console, table)
        console.print(literal(block.note), end="\n" * bool(block.note))
