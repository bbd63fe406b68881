# The race's helpers.

from manyview.studies.race.events import FIGURES_OF, TABLES_OF

RACE_GRID = replace(GRID, prefix="race_{event}_")
LAW_GRID = replace(GRID, prefix="race_laws_")
RACE_METRICS = f"{GRID.results}/race_metrics.csv"
RACE_CURVES = f"{GRID.results}/race_curves.csv"
RACE_TABLES = [table for event in RACE.own.events for table in TABLES_OF[event]]
RACE_FIGURES = [figure for event in RACE.own.events for figure in FIGURES_OF[event]]


def heat_of(wildcards):
    return RACE.events[wildcards.event]


def entrant_env(wildcards):
    return str(RACE.field.env(wildcards.engine))


def law_origin(wildcards):
    return RACE.problems[wildcards.dataset].origin(int(wildcards.seed))


def race_splits(wildcards):
    return sorted({heat.split_file(key) for heat in RACE.with_study for key in heat.grid.runs()})


def race_presentation(wildcards):
    return json.dumps(RACE.presentation(), sort_keys=True)


def stored_race(wildcards):
    return [stored(file)(wildcards) for file in ("race_metrics.csv", "race_curves.csv")]


def race_files(tables, figures):
    return [
        *(file for table in RACE_TABLES for file in table_files(f"race_{table}", tables)),
        *(file for figure in RACE_FIGURES for file in figure_files(f"race_{figure}", figures)),
    ]


def race_outputs(wildcards):
    """A share makes only its runs."""
    if CONFIG.share and not CONFIG.partial:
        return [*due_runs(lambda: RACE.with_study)(wildcards), *script("search")]
    return race_files(f"{GRID.results}/tables", GRID.figures)
