# The race's scores, tables and figures.


rule race_metrics:
    input:
        script=script("race_metrics"),
        runs=runs_to_score(lambda: RACE.with_study, RACE_METRICS),
        splits=race_splits,
    output:
        metrics=update(RACE_METRICS),
        steps=update(RACE_CURVES),
    log:
        f"{LOGS}/race_metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=race_presentation,
        config=whole_config,
        view_labels=as_json({name: one.view_labels for name, one in STUDY.definitions.items()}),
        code=code_of("race_metrics"),
    shell:
        python("{input.script:q} {params.config:q} {output:q} >{log:q} 2>&1")


rule race_table:
    input:
        script=script("race_output"),
        scores=[RACE_METRICS, RACE_CURVES],
    output:
        table_files("race_{subject}"),
    log:
        f"{LOGS}/race_{{subject}}.log",
    wildcard_constraints:
        subject=one_of(RACE_TABLES),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=race_presentation,
        code=code_of("race_output"),
    shell:
        python(
            "{input.script:q} {wildcards.subject} {params.presentation:q} "
            "{input.scores:q} {output:q} >{log:q} 2>&1"
        )


use rule race_table as race_figure with:
    output:
        figure_files("race_{subject}"),
    wildcard_constraints:
        subject=one_of(RACE_FIGURES),


use rule race_table as redraw_race_table with:
    input:
        script=script("race_output"),
        scores=stored_race,
    output:
        table_files("race_{subject}", REDRAWN_TABLES),
    log:
        f"{LOGS}/redraw/race_{{subject}}.log",


use rule race_table as redraw_race_figure with:
    input:
        script=script("race_output"),
        scores=stored_race,
    output:
        figure_files("race_{subject}", REDRAWN_FIGURES),
    log:
        f"{LOGS}/redraw/race_{{subject}}.log",
    wildcard_constraints:
        subject=one_of(RACE_FIGURES),


rule race:
    input:
        race_outputs,


rule race_redraw:
    input:
        race_files(REDRAWN_TABLES, REDRAWN_FIGURES),
    message:
        f"The tables are in {REDRAWN_TABLES}/, and the figures in {REDRAWN_FIGURES}/."
