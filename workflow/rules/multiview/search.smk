# One check for each engine, then one job for each search.


rule check_engine:
    input:
        script=script("check_engine"),
        needs=lambda wildcards: AGENDA.unless_made_from(
            GRID.check_file(wildcards.engine), STUDY.program(wildcards.engine)
        ),
    output:
        GRID.check_file("{engine}"),
    log:
        f"{LOGS}/check/{{engine}}.log",
    priority: 30
    localrule: True
    conda:
        env_by_job(engine_env)
    params:
        advice=untracked(
            lambda wildcards: going_on_with(
                "engines=[...]", STUDY.engines_without(wildcards.engine)
            )
        ),
        program=untracked_json(lambda wildcards: STUDY.program(wildcards.engine)),
        adapter=untracked(lambda wildcards: STUDY.adapter(wildcards.engine)),
    shell:
        python(
            "{input.script:q} {params.adapter:q} {params.program:q} {params.advice:q} "
            "{output:q} >{log:q} 2>&1"
        )


rule search:
    input:
        script=script("search"),
        needs=needs_of_run(lambda wildcards: STUDY),
    output:
        update(GRID.run_file("{engine}", "{dataset}", "{config}", "{seed}")),
    log:
        GRID.log_file("{engine}", "{dataset}", "{config}", "{seed}"),
    group:
        lambda wildcards: STUDY.demand(wildcards.engine).batch
    conda:
        env_by_job(engine_env)
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: STUDY.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(STUDY),
    params:
        origin=untracked_json(lambda wildcards: STUDY.origin(key_of(wildcards))),
        split=untracked(lambda wildcards: STUDY.split_file(key_of(wildcards))),
        adapter=untracked(lambda wildcards: STUDY.adapter(wildcards.engine)),
        settings=untracked_json(settings_of),
        grace=untracked(lambda wildcards: CONFIG.grace),
    shell:
        python(
            "{input.script:q} {params.adapter:q} {params.origin:q} {params.split:q} "
            "{params.settings:q} {params.grace} {output:q} >{log:q} 2>&1"
        )


rule searches:
    input:
        due_runs(lambda: [STUDY]),
        script("search"),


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
        python("--version >{log:q}")
