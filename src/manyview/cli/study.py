"""`manyview run` and `manyview status`."""

import math
import os
import sys
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from manyview.cli.terminal import literal, plain_table, print_table, results
from manyview.core.bundle import PACKAGE, ROOT
from manyview.core.errors import UserError, counted, unknown_name
from manyview.engines.platforms import require_posix

if TYPE_CHECKING:
    from manyview.studies.common.progress import State
    from manyview.studies.multiview.plan import Study
    from manyview.studies.race.plan import Heat
    from manyview.studies.regression.plan import RegressionStudy

    Plan = Study | RegressionStudy | Heat

PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="A bundled study, such as demo or quick. By default, the paper's."),
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="Your own overlay on the config.")]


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
    from manyview.studies.common.progress import failures, older

    arguments = list(context.args)
    if rerun_failed or rerun_older:
        _move_to_the_workflows_python()
        files: set[str] = set()
        for study in _load(preset, configfile, arguments):
            states = _survey(study)
            again = failures(states) * rerun_failed + older(states, study.revisions) * rerun_older
            files |= {study.grid.run_file(*state.key) for state in again}
        arguments += ["--forcerun", *sorted(files)] if files else []
    for index, argument in enumerate(arguments[:-1]):
        bundled = ROOT / "profiles" / Path(arguments[index + 1]).name
        if argument == "--profile" and bundled.is_dir() and not Path(arguments[index + 1]).exists():
            arguments[index + 1] = str(bundled)
    if not any(argument.startswith(("--profile", "--executor")) for argument in arguments):
        arguments.insert(0, "--cores=all")
    if overlays := _overlays(preset, configfile):
        arguments += ["--configfile", *map(str, overlays)]
    command, variables = snakemake_command(arguments)
    os.execve(command[0], command, variables)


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
    _move_to_the_workflows_python()
    for study in _load(preset, configfile, context.args):
        _show_status(study, cores or os.cpu_count() or 1)


def _show_status(study: "Plan", cores: int) -> None:
    from manyview.studies.common.progress import failures, trouble_lines

    grid, states = study.grid, _survey(study)
    table = plain_table("engine", "done", "of those, cut", "failed", "pending", "CPU time left")
    table.columns[0].justify, seconds_left = "left", 0.0
    for engine in grid.engines:
        own = [state for state in states if state.key.engine == engine]
        done = [state for state in own if state.status in ("ok", "timeout") and not state.cause]
        pending = sum(state.status == "pending" for state in own)
        each = fmean(one.seconds for one in done) if done else study.demand(engine).expected_seconds
        cut = sum(state.is_cut for state in own)
        table.add_row(
            engine,
            *map(str, (len(done), cut, len(failures(own)), pending)),
            _duration(pending * each),
        )
        seconds_left += pending * each
    results.print(f"Study {grid.name}, in {grid.runs_folder if grid.prefix else grid.results}")
    print_table(results, table)
    lines = [f"About {_duration(seconds_left / cores)} left on {counted(cores, 'core')}."] * bool(
        seconds_left
    )
    if not Path(grid.results).exists() and (
        others := sorted({one.parent.name for one in Path("results").glob("*/*runs")})
    ):
        lines.append(f"It hasn't started. For {', '.join(others)}, add --preset or --configfile.")
    if grid.target == "regression":
        lines.append("The paper's GP methods are our implementations of them.")
    for line in lines + trouble_lines(grid, states, study.revisions):
        results.print(literal(line), soft_wrap=True)


def _move_to_the_workflows_python() -> None:
    """Reading a study's config takes Snakemake, so the command starts again where that is."""
    from manyview.engines.environments import workflow_python

    if (python := workflow_python()) != sys.executable:
        command = [python, "-Ps", PACKAGE / "launch.py", PACKAGE / "__main__.py", *sys.argv[1:]]
        os.execv(python, [*map(str, command)])


def _survey(study: "Plan") -> list["State"]:
    from manyview.engines.runs import read_run
    from manyview.studies.common.progress import survey
    from manyview.studies.regression.trials import read_trial

    return list(survey(study.grid, read_trial if study.grid.target == "regression" else read_run))


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{math.ceil(seconds / 60)} min"


def _load(preset: str | None, configfile: Path | None, arguments: list[str]) -> list["Plan"]:
    """The study that Snakemake would run, or the race's events."""
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake_interface_common.exceptions import WorkflowError

    from manyview.studies.loading import load_studies
    from manyview.studies.race.plan import Race

    after = arguments[arguments.index("--config") + 1 :] if "--config" in arguments else []
    try:
        overlays = [load_configfile(path) for path in _overlays(preset, configfile)]
        overlays.append(parse_config(list(takewhile(lambda word: not word.startswith("-"), after))))
    except (WorkflowError, ValueError) as error:
        raise UserError(str(error)) from error
    study, regression = load_studies(*overlays)
    if "race" in arguments:
        return [heat for heat in Race(study).events.values() if heat.grid.runs()]
    is_regression = "regression" in arguments or study.config.default_study == "regression"
    return [regression if is_regression else study]


def _overlays(preset: str | None, configfile: Path | None) -> list[Path]:
    presets = {path.stem: path for path in sorted((ROOT / "presets").glob("*.yaml"))}
    if preset is not None and preset not in presets:
        raise unknown_name("preset", preset, presets)
    if configfile and not configfile.is_file():
        raise UserError(f"The config file {configfile} doesn't exist.")
    return [path for path in (presets.get(preset or ""), configfile) if path]
