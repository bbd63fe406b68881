"""`manyview status`."""

import math
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from manyview.cli.studies import ConfigFile, Preset, load
from manyview.cli.terminal import literal, plain_table, print_table, results
from manyview.core.machine import usable_cores
from manyview.engines.platforms import require_posix
from manyview.errors import UserError, counted

if TYPE_CHECKING:
    from manyview.studies.common.plan import Plan

_COLUMNS = ("engine", "done", "of those, cut", "failed", "pending", "stale", "CPU time left")


def status(
    context: Context,
    preset: Preset = None,
    configfile: ConfigFile = None,
    cores: Annotated[
        int | None,
        Option(metavar="N", min=1, help="For the time left. By default, this machine's."),
    ] = None,
) -> None:
    """Show how far the study in this folder has come.

    The targets `regression` and `race`, and --config, work as in Snakemake.
    """
    require_posix("The workflow")
    unexpected = [word for word in context.args if word not in ("regression", "race")][:1]
    if unexpected not in ([], ["--config"]):
        raise UserError(
            f"Unexpected argument {unexpected[0]!r}. Name a study with --preset or --configfile."
        )
    for plan in load(preset, configfile, context.args).targeted(context.args):
        _show_status(plan, cores or usable_cores())


def _show_status(plan: "Plan", cores: int) -> None:
    from manyview.studies.common.progress import failures, trouble_lines
    from manyview.studies.migrations.run_files import Migration
    from manyview.studies.standing import survey

    grid, states = plan.grid, survey(plan, Migration(plan.grid.name), thorough=True)
    table, seconds_left = plain_table(*_COLUMNS), 0.0
    table.columns[0].justify = "left"
    for engine in grid.engines:
        own = [state for state in states if state.key.engine == engine]
        done = [state for state in own if state.status in ("ok", "timeout") and not state.cause]
        pending, stale = (sum(one.status == kind for one in own) for kind in ("pending", "stale"))
        each = fmean(one.seconds for one in done) if done else plan.demand(engine).expected_seconds
        counts = len(done), sum(state.is_cut for state in own), len(failures(own)), pending, stale
        table.add_row(engine, *map(str, counts), _duration((pending + stale) * each))
        seconds_left += (pending + stale) * each
    share = f", share {plan.config.share}" if plan.config.share else ""
    results.print(
        f"Study {grid.name}{share}, in {grid.runs_folder if grid.prefix else grid.results}"
    )
    print_table(results, table)
    lines = []
    if seconds_left:
        lines.append(f"About {_duration(seconds_left / cores)} left on {counted(cores, 'core')}.")
    if not Path(grid.results).exists() and (
        others := sorted({one.parent.name for one in Path("results").glob("*/*runs")})
    ):
        lines.append(f"It hasn't started. For {', '.join(others)}, add --preset or --configfile.")
    if grid.target == "regression":
        lines.append("The paper's GP methods are our implementations of them.")
    for line in lines + trouble_lines(grid, states, plan.revisions):
        results.print(literal(line), soft_wrap=True)


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{math.ceil(seconds / 60)} min"
