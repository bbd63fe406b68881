# Loads the config, and holds the helpers that both studies and the race use.

import atexit
import json
import logging
import re
import sys
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from manyview.core.bundle import ROOT
from manyview.errors import UserError
from manyview.data.published.sources import RAW_DATA
from manyview.studies.agenda import Agenda
from manyview.studies.closing import closing_report, discard_spares, say_if_a_disk_is_full
from manyview.studies.common.checksums import program_digest
from manyview.studies.common.grid import PUBLISHED, RunKey
from manyview.studies.common.jobs import export_job_variables, python_command, stop_on_hangup
from manyview.studies.common.receipts import NOTES, has_receipt
from manyview.studies.common.scheduling import drop_default_rate_limit, settle_forgotten_slurm_jobs
from manyview.studies.loading import load_studies

try:
    STUDIES = STUDY, REGRESSION, RACE = load_studies(config)
except UserError as error:
    sys.exit(f"Error: {error}")

CONFIG, GRID = STUDY.config, STUDY.grid
config.update(CONFIG.as_written())  # for Snakemake's own report
AGENDA = Agenda(STUDIES, lambda: workflow.dag_settings, lambda name: own_name(name))
IS_CONTAINERIZING = any(word.startswith("--containerize") for word in sys.argv)
DATA = STUDY.data | REGRESSION.data
LOGS = f"{GRID.results}/logs"
DATA_ENV = ROOT / "envs/data.yaml"
ANALYSIS_ENV = ROOT / "envs/analysis.yaml"

export_job_variables(CONFIG)
if workflow.is_main_process:
    stop_on_hangup()
    # Not in `onerror`, which Snakemake skips when it can't write its own notes.
    atexit.register(say_if_a_disk_is_full, STUDIES)
logging.raiseExceptions = False  # or each line that the log has no room for prints a traceback
# Snakemake says this of every failed search that had no earlier result.
logger.addFilter(lambda record: not str(record.msg).endswith("no backup found."))


def default_outputs(wildcards):
    if CONFIG.default_study == "multiview":
        return multiview_outputs(wildcards)
    return regression_outputs(GRID.name)(wildcards)


def own_name(name):
    """A rule's name here, which a workflow that imports this one may have added to."""
    before, _, after = rules.search.rule.name.rpartition("search")
    return name.removeprefix(before).removesuffix(after)


def env_by_job(env_of):
    """A `conda` directive. See containers.smk for why it can't always be a function."""
    return ANALYSIS_ENV if IS_CONTAINERIZING else env_of


def begin():
    AGENDA.prepare_folder(is_alone=workflow.execution_settings.lock)
    drop_default_rate_limit(workflow)
    settle_forgotten_slurm_jobs(workflow)
    if workflow.touch:
        logger.warning(AGENDA.accept_other_engines())
    elif any(own_name(job.name) == "search" for job in workflow.dag.needrun_jobs()):
        for note in STUDY.notes():
            logger.warning(f"Note: {note}")


def close():
    """Prints how each study stands. False if the searches that were asked for gave nothing."""
    asked = {own_name(job.name) for job in workflow.dag.jobs}
    lines, fruitful = closing_report(STUDIES, AGENDA.migration, asked)
    for line in lines:
        print(line, file=sys.stderr)
    return fruitful


def one_of(names):
    """A wildcard constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def python(arguments):
    """A job's command. Snakemake's `shell.prefix` would reach an importing workflow's rules too."""
    uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return f"{python_command(uses_conda)} {arguments}"


def script(name):
    """The arguments that make Python run one of workflow/scripts."""
    return [ancient(str(LAUNCHER)), ancient(str(script_file(name)))]


def script_file(name):
    return ROOT / "workflow/scripts" / f"{name}.py"


def code_of(name):
    """A param that reruns a cheap rule when its script, the env or anything it imports changes."""
    return lambda wildcards: program_digest(script_file(name), ANALYSIS_ENV)


def as_json(value):
    """A param that Snakemake won't search for wildcards."""
    return lambda wildcards: json.dumps(value, sort_keys=True)


def untracked(value_of):
    """A param whose change reruns nothing: Snakemake doesn't track those that take `output`."""
    return lambda wildcards, output: value_of(wildcards)


def untracked_json(value_of):
    return untracked(lambda wildcards: json.dumps(value_of(wildcards)))


def whole_config(wildcards, output):
    """An untracked param, from which a job that scores runs learns which are current."""
    return json.dumps(CONFIG.as_written())


def explaining(inputs_of):
    """An input function whose mistakes end without a traceback."""

    def inputs(wildcards):
        try:
            return inputs_of(wildcards)
        except UserError as error:
            sys.exit(f"Error: {error}")

    return inputs


@cache
def warn_once(text):
    if text:
        logger.warning(text)


def due_runs(plans_of):
    """An input function, so that a study that isn't asked for costs nothing."""

    def inputs(wildcards):
        name_stale_runs(plans_of())
        return [file for plan in plans_of() for file in AGENDA.due_runs(plan)]

    return explaining(inputs)


def runs_to_score(plans_of, output):
    def inputs(wildcards):
        name_stale_runs(plans_of())
        return AGENDA.needs_of_scores(plans_of(), output)

    return explaining(inputs)


def name_stale_runs(plans):
    for plan in plans:
        warn_once("\n".join(AGENDA.stale_lines(plan)))


def needs_of_run(plan_of):
    """Its split and its engine's check, but nothing that would repeat a current run."""
    return explaining(lambda wildcards: AGENDA.needs_of_run(plan_of(wildcards), key_of(wildcards)))


def key_of(wildcards):
    return RunKey.of(wildcards)


def split_origin(wildcards):
    return DATA[wildcards.dataset].origin(int(wildcards.seed))


def needs_of_split(wildcards):
    """Downloads are fetched, and a recipe followed, only for a split that has to be made."""
    output = GRID.split_file(wildcards.dataset, wildcards.seed)
    if has_receipt(Path(output), split_origin(wildcards)):
        return []
    has_recipe = DATA[wildcards.dataset].table_sha256
    return AGENDA.insist_on(output) + (tables_of(wildcards) if has_recipe else downloads(wildcards))


def needs_of_table(wildcards):
    output = GRID.table_file(wildcards.dataset)
    if has_receipt(Path(output), DATA[wildcards.dataset].table_sha256):
        return []
    return AGENDA.insist_on(output) + downloads(wildcards)


def downloads(wildcards):
    return [f"{RAW_DATA}/.checked/{wildcards.dataset}"] if DATA[wildcards.dataset].sources else []


def tables_of(wildcards):
    """The files that a split is read from, unless they are the published ones."""
    data = DATA[wildcards.dataset]
    return (
        [GRID.table_file(wildcards.dataset)] if data.table_sha256 else [*map(str, data.own_files)]
    )


def manifest(wildcards):
    return ancient(str(DATA[wildcards.dataset].manifest))


def split_files(grid):
    return [grid.split_file(dataset, seed) for dataset in grid.datasets for seed in grid.seeds]


def runtime(plan):
    def minutes(wildcards, attempt):
        demand = plan.demand(wildcards.engine)
        batch_size = workflow.group_settings.group_components.get(demand.batch, 1)
        return demand.runtime_minutes(attempt, batch_size)

    return minutes


def going_on_with(setting, others):
    """Advice for when an engine can't start."""
    keeping = setting.replace("...", ", ".join(others))
    return f"To go on without it, add: --config '{keeping}'" if others else "There is no other."


def table_files(table, folder=f"{GRID.results}/tables"):
    return [f"{folder}/{table}.{kind}" for kind in ("csv", "md", "tex")]


def figure_files(figure, folder=GRID.figures):
    return [f"{folder}/{figure}.{kind}" for kind in ("pdf", "png")]


wildcard_constraints:
    engine=one_of(GRID.engines),
    dataset=one_of(GRID.datasets),
    config=one_of(GRID.configs),
    study=one_of([GRID.name, PUBLISHED]),
    seed=one_of(GRID.seeds),
