"""`manyview merge`."""

import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from manyview.cli.studies import ConfigFile, Preset, load
from manyview.cli.terminal import literal, results
from manyview.engines.platforms import require_posix
from manyview.errors import UserError, counted

if TYPE_CHECKING:
    from manyview.studies.merging import Arrival

_MOST_LISTED = 20


def merge(
    words: Annotated[
        list[str], Argument(metavar="FOLDER...", help="Working folders, each with its results/.")
    ],
    preset: Preset = None,
    configfile: ConfigFile = None,
) -> None:
    """Bring the runs of other working folders into this one's study.

    Nothing there is changed, and nothing here is lost. --config works as in Snakemake.
    """
    require_posix("The workflow")
    names = list(takewhile(lambda word: word != "--config", words))
    if options := [name for name in names if name.startswith("-")]:
        raise UserError(f"Unexpected argument {options[0]!r}.")
    if not names:
        raise UserError("Name the folders to merge, before --config.")
    studies = load(preset, configfile, words)
    from manyview.studies.common.set_aside import SET_ASIDE
    from manyview.studies.merging import Merger

    merger, folders = Merger(studies), [Path(name) for name in names]
    merger.check(folders)
    troubles = 0
    for folder in folders:
        arrivals = list(merger.merge(folder))
        troubles += sum(arrival.verdict.needs_attention for arrival in arrivals)
        for line in _account(folder, arrivals):
            results.print(literal(line), soft_wrap=True)
    aside = Path(studies.multiview.grid.results, SET_ASIDE)
    if os.path.isdir(aside):
        results.print(f"Runs that are set aside are in {aside}, where no table reads them.")
    if troubles:
        raise UserError(
            f"The merge is done but for {counted(troubles, 'path')}, named above. "
            "Put that right, and merge again."
        )


def _account(folder: Path, arrivals: Sequence["Arrival"]) -> Iterator[str]:
    from manyview.studies.merging import Verdict

    yield f"{folder}: {counted(len(arrivals), 'run')}"
    for verdict in Verdict:
        if alike := [one for one in arrivals if one.verdict is verdict]:
            yield f"  {len(alike):,} {verdict.value}"
        explained = [one for one in alike if one.why]
        # Each path that the user has to put right is named.
        shown = explained if verdict.needs_attention else explained[:_MOST_LISTED]
        yield from (f"    {arrival.source}: {arrival.why}" for arrival in shown)
        if len(explained) > len(shown):
            yield f"    and {len(explained) - len(shown):,} more"
