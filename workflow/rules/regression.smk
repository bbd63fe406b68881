# The 2018 study. Its methods are the engines here, and `study` is this one or the published one.

REGRESSION_TABLES = ["table1", "table2", "table3", "summary"]
REGRESSION_FIGURES = ["figure1", "figure2", "figure3", "figure4", "ranks", "sizes"]
REGRESSION_ANALYSIS = ["studies/regression/*.py", "studies/common/statistics.py"]


rule check_method:
    input:
        script=script("check_method"),
    output:
        TRIALS.check_file("{engine}"),
    log:
        f"{LOGS}/regression_check/{{engine}}.log",
    wildcard_constraints:
        engine=one_of(TRIALS.engines),
    priority: 30
    localrule: True
    conda:
        lambda wildcards: METHOD_ENVS[wildcards.engine]
    params:
        code=lambda wildcards: METHOD_CODE[wildcards.engine],
        recipe=untracked(lambda wildcards: json.dumps(REGRESSION.recipe(wildcards.engine))),
        advice=untracked(
            lambda wildcards: going_on_with(
                "regression={methods: [...]}",
                [one for one in TRIALS.engines if one != wildcards.engine],
            )
        ),
    shell:
        "exec python -Ps {input.script:q} {params.recipe:q} {params.code:q} "
        "{params.advice:q} {output:q} >{log:q} 2>&1"


rule trial:
    input:
        script=script("trial"),
        split=TRIALS.split_file("{dataset}", "{seed}"),
        check=engine_check(TRIALS, METHOD_CODE, partial(is_released_method, REGRESSION)),
    output:
        TRIALS.run_file("{engine}", "{dataset}", "{config}", "{seed}"),
    log:
        TRIALS.log_file("{engine}", "{dataset}", "{config}", "{seed}"),
    wildcard_constraints:
        engine=one_of(TRIALS.engines),
        dataset=one_of(TRIALS.datasets),
        config=one_of(TRIALS.configs),
    group:
        lambda wildcards: REGRESSION.demand(wildcards.engine).batch
    conda:
        lambda wildcards: METHOD_ENVS[wildcards.engine]
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: REGRESSION.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(REGRESSION),
    params:
        code=lambda wildcards: METHOD_CODE[wildcards.engine],
        recipe=untracked(lambda wildcards: json.dumps(REGRESSION.recipe(wildcards.engine))),
        # A finished trial is the same under any limit.
        limit=untracked(lambda wildcards: REGRESSION.demand(wildcards.engine).longest_seconds),
    shell:
        "exec python -Ps {input.script:q} {params.recipe:q} {params.code:q} {input.split:q} "
        "{wildcards.seed} {params.limit} {output:q} >{log:q} 2>&1"


rule regression_metrics:
    input:
        script=script("regression_metrics"),
        runs=run_files(TRIALS, unless=PARTIAL),
    output:
        f"{TRIALS.results}/regression_metrics.csv",
    log:
        f"{LOGS}/regression_metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        grid=as_json(asdict(TRIALS)),
        finished=lambda wildcards: finished_stamp(TRIALS) if PARTIAL else "all",
        code=made_with("regression_metrics", ANALYSIS_ENV, "studies/regression/metrics.py"),
    shell:
        "python -Ps {input.script:q} {params.grid:q} {output:q} >{log:q} 2>&1"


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
        code=made_with("published_metrics", ANALYSIS_ENV, "studies/regression/metrics.py"),
    shell:
        "python -Ps {input.script:q} {input.manifest:q} {output:q} >{log:q} 2>&1"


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
        code=made_with(
            "regression_table", ANALYSIS_ENV, *REGRESSION_ANALYSIS, "studies/common/tables.py"
        ),
    shell:
        "python -Ps {input.script:q} {wildcards.table} {params.presentation:q} "
        "{output:q} {input.metrics:q} {input.published:q} >{log:q} 2>&1"


rule regression_figure:
    input:
        script=script("regression_figure"),
        metrics="results/{study}/regression_metrics.csv",
    output:
        regression_figures("{study}", "{figure}")[0],
        report(
            regression_figures("{study}", "{figure}")[1],
            caption="../report/caption.rst",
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
        code=made_with(
            "regression_figure",
            ANALYSIS_ENV,
            *REGRESSION_ANALYSIS,
            "plots/*.py",
            "studies/common/ranks.py",
        ),
    shell:
        "python -Ps {input.script:q} {wildcards.figure} {params.presentation:q} "
        "{input.metrics:q} {output:q} >{log:q} 2>&1"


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
        code=made_with("regression_report", ANALYSIS_ENV, *REGRESSION_ANALYSIS, *PAGE_PARTS),
    shell:
        "python -Ps {input.script:q} {params.presentation:q} {params.provenance:q} "
        "{input.metrics:q} {output:q} >{log:q} 2>&1"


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


use rule prepare as regression_prepare with:
    input:
        split_files(TRIALS),
        [TRIALS.check_file(method) for method in TRIALS.engines],
    log:
        f"{LOGS}/regression_prepare.log",
