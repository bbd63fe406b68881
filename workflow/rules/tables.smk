# Scores for every run, and the tables.

TABLES = ["table1", "table2"]
EXTRA_TABLES = ["summary", "paired", "reproduction"]
PRESENTATION = as_json(STUDY.presentation())


rule metrics:
    input:
        script=script("metrics"),
        runs=run_files(GRID, unless=PARTIAL),
        splits=rules.data.input,
    output:
        metrics=f"{GRID.results}/metrics.csv",
        best=f"{GRID.results}/best_models.json",
    log:
        f"{LOGS}/metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        grid=as_json(asdict(GRID)),
        finished=finished_stamp(GRID) if PARTIAL else "all",
        best_by=STUDY.config.best_model_by,
        code=made_with(
            "metrics",
            ANALYSIS_ENV,
            "studies/*/metrics.py",
            "studies/multiview/best_models.py",
            "model/*.py",
            "engines/records.py",
            "engines/runs.py",
        ),
    shell:
        "python -Ps {input.script:q} {params.grid:q} {params.best_by} "
        "{output.metrics:q} {output.best:q} >{log:q} 2>&1"


rule table:
    input:
        script=script("table"),
        metrics=rules.metrics.output.metrics,
        best=rules.metrics.output.best,
        splits=refitted_splits,
    output:
        report(table_files("{table}")[0], category="Tables"),
        table_files("{table}")[1:],
    log:
        f"{LOGS}/{{table}}.log",
    wildcard_constraints:
        table=one_of(TABLES + EXTRA_TABLES),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=PRESENTATION,
        code=made_with(
            "table",
            ANALYSIS_ENV,
            "studies/common/tables.py",
            "studies/multiview/tables/*.py",
            "studies/multiview/results.py",
            "studies/multiview/findings.py",
            "studies/multiview/reproduction.py",
            "studies/common/statistics.py",
            "model/*.py",
        ),
    shell:
        "python -Ps {input.script:q} {wildcards.table} {params.presentation:q} "
        "{input.metrics:q} {input.best:q} {output:q} >{log:q} 2>&1"


for table in TABLES + EXTRA_TABLES:

    rule:
        name:
            table
        input:
            table_files(table),
