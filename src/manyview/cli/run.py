"""`manyview run`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from manyview.cli.studies import ConfigFile, Preset, load, overlay_files
from manyview.core.bundle import ROOT
from manyview.engines.platforms import require_posix

if TYPE_CHECKING:
    from manyview.studies.common.plan import Plan


def run(
    context: Context,
    preset: Preset = None,
    configfile: ConfigFile = None,
    rerun_failed: Annotated[
        bool, Option("--rerun-failed", help="Also repeat the runs that failed.")
    ] = False,
    rerun_older: Annotated[
        bool, Option("--rerun-older", help="Also repeat the runs from an older revision.")
    ] = False,
) -> None:
    """Run the workflow in this folder. Other arguments go to Snakemake."""
    require_posix("The workflow")
    from manyview.engines.environments import snakemake_command

    arguments = list(context.args)
    if rerun_failed or rerun_older:
        plans = load(preset, configfile, arguments).targeted(arguments)
        if files := _to_repeat(plans, rerun_failed, rerun_older):
            arguments += ["--forcerun", *files]
    for index, argument in enumerate(arguments[:-1]):
        bundled = ROOT / "profiles" / Path(arguments[index + 1]).name
        if argument == "--profile" and bundled.is_dir() and not Path(arguments[index + 1]).exists():
            arguments[index + 1] = str(bundled)
    if not any(argument.startswith(("--profile", "--executor")) for argument in arguments):
        arguments.insert(0, "--cores=all")
    if overlays := overlay_files(preset, configfile):
        arguments += ["--configfile", *map(str, overlays)]
    command, variables = snakemake_command(arguments)
    os.execve(command[0], command, variables)


def _to_repeat(plans: "list[Plan]", failed: bool, from_older: bool) -> list[str]:
    from manyview.studies.common.progress import failures, older
    from manyview.studies.migrations.run_files import Migration
    from manyview.studies.standing import survey

    files: set[str] = set()
    for plan in plans:
        states = survey(plan, Migration(plan.grid.name), thorough=True)
        again = failures(states) if failed else []
        again += older(states, plan.revisions) if from_older else []
        files |= {plan.grid.run_file(*state.key) for state in again}
    return sorted(files)
