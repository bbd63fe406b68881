"""A fit's progress and its result, in a terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar

from manyview.cli.terminal import literal, messages, say
from manyview.core.views import Dataset
from manyview.fitting.findings import Findings
from manyview.model.names import Names
from manyview.report.summary import answer, closing
from manyview.report.tables import Block

if TYPE_CHECKING:
    from manyview.native.search import Progress

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def live_progress(dataset: Dataset) -> Iterator[Callable[["Progress"], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    lines_written, names = 0, Names(dataset.without_conditions().inputs, dataset.output)

    def show(progress: "Progress") -> None:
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


def show_result(result: Findings, console: Console, verbose: bool = False, n_top: int = 0) -> None:
    first, *rest = answer(result, verbose)
    law, *name = str(first).split("\n")
    console.print(literal(law, "bold"), *map(literal, name), sep="\n", soft_wrap=True)
    show_blocks(rest, console)
    result.warn()
    show_blocks(closing(result, verbose, n_top), console)


def show_blocks(blocks: Iterable[Block], console: Console) -> None:
    for block in blocks:
        console.print()
        console.print(literal(str(block)), soft_wrap=True)
