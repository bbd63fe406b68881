# Loads the study, and holds the helpers that every stage uses.

import json
import os
import re
import runpy
import sys
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

ROOT = Path(workflow.basedir)
# A wheel carries the workflow inside the package; a clone has the package under src/.
LAUNCHER = next(
    path for path in (ROOT / "src/manyview/launch.py", ROOT.parent / "launch.py") if path.exists()
)
runpy.run_path(str(LAUNCHER))["expose_package"]()

from manyview.data.sources import RAW_DATA
from manyview.core.errors import UserError
from manyview.core.files import read_json
from manyview.studies.common.captions import REGRESSION_CAPTIONS, figure_caption
from manyview.studies.common.checksums import package_files, source_digests
from manyview.studies.common.datasets import locate
from manyview.studies.common.grid import PUBLISHED, RunKey
from manyview.studies.common.jobs import export_job_variables, shell_prefix, stop_on_hangup
from manyview.studies.common.journal import discard_spares
from manyview.studies.loading import plan_studies
from manyview.studies.common.progress import closing_words, finished_stamp, gave_nothing, survey
from manyview.studies.common.scheduling import drop_default_rate_limit, settle_forgotten_slurm_jobs
from manyview.studies.race.events import VIEWS
from manyview.studies.race.plan import Race
from manyview.studies.upgrade import adopt_released_results, is_released_engine, is_released_method

try:
    STUDY, REGRESSION = plan_studies(config, ROOT)
    RACE = Race(STUDY)
except UserError as error:
    sys.exit(f"Error: {error}")

GRID = STUDY.grid
PARTIAL = STUDY.config.partial
LOGS = f"{GRID.results}/logs"
ENGINE_ENVS = {engine: str(STUDY.engine_env(engine)) for engine in GRID.engines}
ENGINE_CODE = {engine: STUDY.engine_code(engine) for engine in GRID.engines}
TRIALS = REGRESSION.grid
METHOD_ENVS = {method: str(REGRESSION.env(method)) for method in TRIALS.engines}
METHOD_CODE = {method: REGRESSION.code(method) for method in TRIALS.engines}
DATA = STUDY.data | REGRESSION.data
DATA_ENV = ROOT / "envs/data.yaml"
ANALYSIS_ENV = ROOT / "envs/analysis.yaml"
PAGE_PARTS = ["plots/*.py", "studies/common/*.py", "studies/common/templates/*"]

export_job_variables(STUDY.config)
shell.prefix(shell_prefix(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method))
if workflow.is_main_process:
    stop_on_hangup()
    adopt_released_results(STUDY, REGRESSION)


def close_studies():
    """Prints how each study that has begun stands. False if this run's searches gave nothing."""
    asked = {job.name for job in workflow.dag.jobs}
    fruitful = True
    for plan, rule_name in ((STUDY, "search"), (REGRESSION, "trial")):
        if os.path.exists(plan.grid.runs_folder):
            states = list(survey(plan.grid))
            print(*closing_words(plan.grid, states, plan.revisions), sep="\n", file=sys.stderr)
            fruitful &= not (rule_name in asked and gave_nothing(states))
    if "race" in asked:
        print(*RACE.closing_words(), sep="\n", file=sys.stderr)
    return fruitful


def one_of(names):
    """A wildcard constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def script(name):
    """The arguments that make Python run one of workflow/scripts."""
    return [ancient(str(LAUNCHER)), ancient(str(script_file(name)))]


def script_file(name):
    return ROOT / "workflow/scripts" / f"{name}.py"


def made_with(name, env, *patterns):
    """As a param, this reruns a cheap rule when its script, env or package files change."""
    return source_digests(script_file(name), env, *package_files(*patterns))


def as_json(value):
    """A param that Snakemake won't search for wildcards."""
    return lambda wildcards: json.dumps(value, sort_keys=True)


def ordered_after(prerequisites, output):
    """Inputs that must be there before `output` is made, but whose remaking leaves it valid."""
    if not os.path.exists(output):
        return list(map(str, prerequisites))
    return [ancient(str(path)) for path in prerequisites if os.path.exists(path)]


def downloads(wildcards):
    checked = expand(rules.fetch.output, dataset=wildcards.dataset)
    return ordered_after(
        checked if DATA[wildcards.dataset].sources else [], GRID.split_file(**wildcards)
    )


def own_files(wildcards):
    """Ancient, because `params.code` follows their content."""
    return [ancient(str(path)) for path in DATA[wildcards.dataset].own_files]


def manifest(wildcards):
    return ancient(str(DATA[wildcards.dataset].manifest))


def split_files(grid):
    return [grid.split_file(dataset, seed) for dataset in grid.datasets for seed in grid.seeds]


def run_files(grid, unless=False):
    """A function, so that a study that isn't asked for costs nothing."""
    return lambda wildcards: [] if unless else [grid.run_file(*key) for key in grid.runs()]


def engine_env(wildcards):
    return ENGINE_ENVS[wildcards.engine]


def engine_code(wildcards):
    return ENGINE_CODE[wildcards.engine]


def settings_of(wildcards):
    return STUDY.settings(wildcards.engine, wildcards.config, int(wildcards.seed))


def deciding_settings(wildcards):
    return STUDY.deciding_settings(wildcards.engine, settings_of(wildcards))


def untracked(value_of):
    """A param whose change reruns nothing: Snakemake doesn't track those that take `output`."""
    return lambda wildcards, output: value_of(wildcards)


def runtime(plan):
    def minutes(wildcards, attempt):
        demand = plan.demand(wildcards.engine)
        batch_size = workflow.group_settings.group_components.get(demand.batch, 1)
        return demand.runtime_minutes(attempt, batch_size)

    return minutes


def engine_check(grid, codes, is_released):
    @cache
    def has_changed(engine):
        check = Path(grid.check_file(engine))
        code = read_json(check)["code"] if check.exists() else codes[engine]
        return code != codes[engine] and not is_released(engine, code)

    def check_of(wildcards):
        # Snakemake doesn't look for changes below a job that reruns, so the check can't be an
        # ancient input. A finished run of an unchanged engine doesn't need it at all.
        is_due = has_changed(wildcards.engine) or not os.path.exists(grid.run_file(**wildcards))
        return grid.check_file(wildcards.engine) if is_due else []

    return check_of


def going_on_with(setting, others):
    """Advice for when an engine can't start."""
    keeping = setting.replace("...", ", ".join(others))
    return f"To go on without it, add: --config '{keeping}'" if others else "There is no other."


def race_event(wildcards):
    return RACE.events[wildcards.event]


def race_key(wildcards):
    return RunKey(wildcards.engine, wildcards.dataset, wildcards.config, int(wildcards.seed))


def race_settings(wildcards):
    return race_event(wildcards).settings(race_key(wildcards))


def race_files(wildcards):
    """Every run with its rows, or of an unfinished race only the rows."""
    runs = [(event, key) for event in RACE.with_study() for key in event.grid.runs()]
    splits = {event.split_file(key) for event, key in runs}
    return sorted(splits) + [event.grid.run_file(*key) for event, key in runs if not PARTIAL]


def race_check(wildcards):
    is_due = not os.path.exists(race_event(wildcards).grid.run_file(*race_key(wildcards)))
    return RACE.check_file(wildcards.engine) if is_due else []


def race_presentation(wildcards):
    return json.dumps(RACE.presentation(), sort_keys=True)


def stored_race(wildcards):
    return [stored(file)(wildcards) for file in ("race_metrics.csv", "race_curves.csv")]


def race_outputs(tables, figures):
    return [
        *(file for table in RACE_TABLES for file in table_files(f"race_{table}", tables)),
        *figure_files("race_anytime", figures),
    ]


def multiview_outputs(wildcards):
    return [
        *run_files(GRID, unless=PARTIAL)(wildcards),
        *rules.report.output,
        *(file for table in TABLES for file in table_files(table)),
        *(file for figure in FIGURES for file in figure_files(figure)),
    ]


def regression_tables(name, table):
    return table_files(TRIALS.prefix + table, f"results/{name}/tables")


def regression_figures(name, figure):
    return figure_files(TRIALS.prefix + figure, f"figures/{name}")


def figures_of_regression(name):
    # The authors recorded no sizes.
    shown = [one for one in REGRESSION_FIGURES if one != "sizes" or name != PUBLISHED]
    return [file for figure in shown for file in regression_figures(name, figure)]


def regression_outputs(name):
    def outputs(wildcards):
        return [
            *run_files(TRIALS, unless=PARTIAL or name == PUBLISHED)(wildcards),
            f"results/{name}/regression_report.html",
            *(file for table in REGRESSION_TABLES for file in regression_tables(name, table)),
            *figures_of_regression(name),
        ]

    return outputs


def regression_presentation(wildcards):
    return json.dumps(REGRESSION.presentation(wildcards.study))


def stored(file):
    def path(wildcards):
        if not STUDY.config.stored_results:
            sys.exit("Error: this config has no stored_results. Try the preset named reference.")
        return str(locate(STUDY.config.stored_results, ROOT) / file)

    return path


def table_files(table, folder=f"{GRID.results}/tables"):
    return [f"{folder}/{table}.{kind}" for kind in ("csv", "md", "tex")]


def figure_files(figure, folder=GRID.figures):
    return [f"{folder}/{figure}.{kind}" for kind in ("pdf", "png")]


def subject_of(wildcards):
    return STUDY.fit_figures.get(wildcards.figure, wildcards.figure)


def shown_splits(wildcards):
    dataset = STUDY.fit_figures.get(wildcards.figure)
    return [GRID.split_file(dataset, seed) for seed in GRID.seeds if dataset]


def refitted_splits(wildcards):
    return split_files(GRID) if wildcards.table == "reproduction" else []


def files_of_target(figure):
    def files(wildcards):
        if figure not in FIGURES:
            sys.exit(
                f"Error: {figure} shows {STUDY.numbered_figures[figure]}, which is not among this config's datasets. "
                f"Its figures are {', '.join(figure_files(one)[1] for one in FIGURES)}."
            )
        return figure_files(figure)

    return files


wildcard_constraints:
    engine=one_of(GRID.engines),
    dataset=one_of(GRID.datasets),
    config=one_of(GRID.configs),
    study=one_of([GRID.name, PUBLISHED]),
    seed=one_of(GRID.seeds),
