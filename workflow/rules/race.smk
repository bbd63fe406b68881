# The race: anytime curves, unseen views and known laws, at equal CPU time.

RACE_TABLES = ["speed", "scores", "views", "laws", "effort"]
RACE_GRID = replace(GRID, prefix="race_{event}_")
RACE_ANALYSIS = ["studies/race/*.py", "studies/common/statistics.py", "model/*.py"]


rule simulate_law:
    input:
        script=script("simulate_law"),
    output:
        replace(GRID, prefix="race_laws_").split_file("{dataset}", "{seed}"),
    log:
        f"{LOGS}/simulate_law/{{dataset}}/seed{{seed}}.log",
    wildcard_constraints:
        dataset=one_of(RACE.laws),
        seed=r"\d+",
    priority: 10
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        code=lambda wildcards: RACE.simulation_code(wildcards.dataset),
        noise=RACE.own.noise,
    shell:
        "python -Ps {input.script:q} {wildcards.dataset} {wildcards.seed} {params.noise} "
        "{output:q} >{log:q} 2>&1"


use rule check_engine as check_entrant with:
    output:
        RACE.check_file("{engine}"),
    log:
        f"{LOGS}/race_check/{{engine}}.log",
    wildcard_constraints:
        engine="[^/]+",
    conda:
        lambda wildcards: str(RACE.field.engine_env(wildcards.engine))
    params:
        advice=untracked(
            lambda wildcards: going_on_with(
                "race={peers: [...], with_study: false}", RACE.peers_without(wildcards.engine)
            )
        ),
        code=lambda wildcards: RACE.field.engine_code(wildcards.engine),
        adapter=untracked(lambda wildcards: RACE.field.adapter(wildcards.engine)),


rule race_search:
    input:
        script=script("search"),
        split=lambda wildcards: race_event(wildcards).split_file(race_key(wildcards)),
        check=race_check,
    output:
        RACE_GRID.run_file("{engine}", "{dataset}", "{config}", "{seed}"),
    log:
        RACE_GRID.log_file("{engine}", "{dataset}", "{config}", "{seed}"),
    wildcard_constraints:
        event="[a-z]+",
        engine="[^/]+",
        dataset="[^/]+",
        config="[^/]+",
        seed=r"\d+",
    group:
        lambda wildcards: RACE.demand(wildcards.engine).batch
    conda:
        lambda wildcards: str(RACE.field.engine_env(wildcards.engine))
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: RACE.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(RACE),
    params:
        code=lambda wildcards: RACE.field.engine_code(wildcards.engine),
        deciding_settings=lambda wildcards: RACE.field.deciding_settings(
            wildcards.engine, race_settings(wildcards)
        ),
        adapter=untracked(lambda wildcards: RACE.field.adapter(wildcards.engine)),
        settings=untracked(lambda wildcards: json.dumps(asdict(race_settings(wildcards)))),
        grace=untracked(lambda wildcards: STUDY.config.grace),
        withholding=lambda wildcards: "withhold" * (wildcards.event == VIEWS),
    shell:
        "exec python -Ps {input.script:q} {params.adapter:q} {params.code:q} {input.split:q} "
        "{params.settings:q} {params.grace} {output:q} {params.withholding} >{log:q} 2>&1"


rule race_metrics:
    input:
        script=script("race_metrics"),
        files=race_files,
    output:
        metrics=f"{GRID.results}/race_metrics.csv",
        steps=f"{GRID.results}/race_curves.csv",
    log:
        f"{LOGS}/race_metrics.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=race_presentation,
        finished=lambda wildcards: [
            finished_stamp(event.grid) for event in RACE.with_study() if PARTIAL
        ],
        code=made_with(
            "race_metrics",
            ANALYSIS_ENV,
            "studies/race/metrics.py",
            "studies/race/known_laws.py",
            "studies/race/unseen_view.py",
            "model/*.py",
        ),
    shell:
        "python -Ps {input.script:q} {params.presentation:q} {output:q} >{log:q} 2>&1"


rule race_table:
    input:
        script=script("race_output"),
        scores=rules.race_metrics.output,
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
        code=made_with("race_output", ANALYSIS_ENV, *RACE_ANALYSIS, *PAGE_PARTS),
    shell:
        "python -Ps {input.script:q} {wildcards.subject} {params.presentation:q} "
        "{input.scores:q} {output:q} >{log:q} 2>&1"


use rule race_table as race_figure with:
    output:
        figure_files("race_{subject}"),
    wildcard_constraints:
        subject="anytime",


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
        subject="anytime",


rule race:
    input:
        race_outputs(f"{GRID.results}/tables", GRID.figures),


rule race_redraw:
    input:
        race_outputs(REDRAWN_TABLES, REDRAWN_FIGURES),
    message:
        f"The tables are in {REDRAWN_TABLES}/, and the figure in {REDRAWN_FIGURES}/."
