# One check for each engine, then one job for each search.


rule check_engine:
    input:
        script=script("check_engine"),
    output:
        GRID.check_file("{engine}"),
    log:
        f"{LOGS}/check/{{engine}}.log",
    priority: 30
    localrule: True
    conda:
        engine_env
    params:
        advice=untracked(
            lambda wildcards: going_on_with(
                "engines=[...]", STUDY.engines_without(wildcards.engine)
            )
        ),
        code=engine_code,
        adapter=untracked(lambda wildcards: STUDY.adapter(wildcards.engine)),
    shell:
        "exec python -Ps {input.script:q} {params.adapter:q} {params.code:q} {params.advice:q} "
        "{output:q} >{log:q} 2>&1"


rule search:
    input:
        script=script("search"),
        split=rules.split.output[0],
        check=engine_check(GRID, ENGINE_CODE, partial(is_released_engine, STUDY)),
    output:
        GRID.run_file("{engine}", "{dataset}", "{config}", "{seed}"),
    log:
        GRID.log_file("{engine}", "{dataset}", "{config}", "{seed}"),
    group:
        lambda wildcards: STUDY.demand(wildcards.engine).batch
    conda:
        engine_env
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: STUDY.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(STUDY),
    params:
        code=engine_code,
        deciding_settings=deciding_settings,
        adapter=untracked(lambda wildcards: STUDY.adapter(wildcards.engine)),
        settings=untracked(lambda wildcards: json.dumps(asdict(settings_of(wildcards)))),
        grace=untracked(lambda wildcards: STUDY.config.grace),
    shell:
        "exec python -Ps {input.script:q} {params.adapter:q} {params.code:q} {input.split:q} "
        "{params.settings:q} {params.grace} {output:q} >{log:q} 2>&1"


rule searches:
    input:
        run_files(GRID),


# Everything that needs the internet, for a login node.
rule prepare:
    input:
        rules.data.input,
        [GRID.check_file(engine) for engine in GRID.engines],
    log:
        f"{LOGS}/prepare.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    shell:
        "python --version >{log:q}"
