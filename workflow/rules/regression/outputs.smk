# The 2018 study's scores, tables, figures and report.


rule regression_metrics:
    input:
        script=script("regression_metrics"),
        runs=runs_to_score(lambda: [REGRESSION], REGRESSION_METRICS),
    output:
        update(REGRESSION_METRICS),
    log:
        f"{LOGS}/regression_metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        grid=as_json(asdict(TRIALS)),
        config=whole_config,
        code=code_of("regression_metrics"),
    shell:
        python("{input.script:q} {params.config:q} {output:q} >{log:q} 2>&1")


rule published_metrics:
    input:
        script=script("published_metrics"),
        manifest=ancient(str(REGRESSION.manifest)),
        download=expand(rules.fetch.output, dataset=TRIALS.prefix + PUBLISHED),
    output:
        f"results/{PUBLISHED}/regression_metrics.csv",
    log:
        f"results/{PUBLISHED}/logs/regression_metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        code=code_of("published_metrics"),
    shell:
        python("{input.script:q} {input.manifest:q} {output:q} >{log:q} 2>&1")


rule regression_table:
    input:
        script=script("regression_table"),
        metrics="results/{study}/regression_metrics.csv",
        published=lambda wildcards: (
            rules.published_metrics.output if wildcards.table == "comparison" else []
        ),
    output:
        report(regression_tables("{study}", "{table}")[0], category="Tables"),
        regression_tables("{study}", "{table}")[1:],
    log:
        "results/{study}/logs/regression_{table}.log",
    wildcard_constraints:
        table=one_of([*REGRESSION_TABLES, "comparison"]),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=regression_presentation,
        code=code_of("regression_table"),
    shell:
        python(
            "{input.script:q} {wildcards.table} {params.presentation:q} "
            "{output:q} {input.metrics:q} {input.published:q} >{log:q} 2>&1"
        )


rule regression_figure:
    input:
        script=script("regression_figure"),
        metrics="results/{study}/regression_metrics.csv",
    output:
        regression_figures("{study}", "{figure}")[0],
        report(
            regression_figures("{study}", "{figure}")[1],
            caption="../../report/caption.rst",
            category="Figures",
        ),
    log:
        "results/{study}/logs/regression_{figure}.log",
    wildcard_constraints:
        figure=one_of(REGRESSION_FIGURES),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        caption=lambda wildcards: REGRESSION_CAPTIONS[wildcards.figure],
        presentation=regression_presentation,
        code=code_of("regression_figure"),
    shell:
        python(
            "{input.script:q} {wildcards.figure} {params.presentation:q} "
            "{input.metrics:q} {output:q} >{log:q} 2>&1"
        )


rule regression_report:
    input:
        script=script("regression_report"),
        metrics="results/{study}/regression_metrics.csv",
        figures=lambda wildcards: figures_of_regression(wildcards.study),
    output:
        report("results/{study}/regression_report.html", category="Report"),
    log:
        "results/{study}/logs/regression_report.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=regression_presentation,
        provenance=lambda wildcards: json.dumps(REGRESSION.provenance(wildcards.study)),
        code=code_of("regression_report"),
    shell:
        python(
            "{input.script:q} {params.presentation:q} {params.provenance:q} "
            "{input.metrics:q} {output:q} >{log:q} 2>&1"
        )


rule regression:
    input:
        regression_outputs(GRID.name),


rule regression_published:
    input:
        regression_outputs(PUBLISHED),
    message:
        f"The published runs' tables and report are in results/{PUBLISHED}/, and their figures in figures/{PUBLISHED}/."


rule regression_comparison:
    input:
        regression_tables(GRID.name, "comparison"),
