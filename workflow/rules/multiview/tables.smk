# Scores for every run, and the tables.


rule metrics:
    input:
        script=script("metrics"),
        runs=runs_to_score(lambda: [STUDY], METRICS),
        splits=rules.data.input,
    output:
        metrics=update(METRICS),
        candidates=update(f"{GRID.results}/candidates.csv"),
        views=update(f"{GRID.results}/view_scores.csv"),
        best=update(BEST_MODELS),
    log:
        f"{LOGS}/metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        config=whole_config,
        settings=scoring_settings,
        code=code_of("metrics"),
    shell:
        python("{input.script:q} {params.config:q} {output:q} >{log:q} 2>&1")


rule table:
    input:
        script=script("table"),
        metrics=METRICS,
        best=BEST_MODELS,
        splits=refitted_splits,
    output:
        report(table_files("{table}")[0], category="Tables"),
        table_files("{table}")[1:],
    log:
        f"{LOGS}/{{table}}.log",
    wildcard_constraints:
        table=one_of(ALL_TABLES + BY_SETTING),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=PRESENTATION,
        code=code_of("table"),
    shell:
        python(
            "{input.script:q} {wildcards.table} {params.presentation:q} "
            "{input.metrics:q} {input.best:q} {output:q} >{log:q} 2>&1"
        )


for table in ALL_TABLES:

    rule:
        name:
            table
        input:
            table_files(table),
