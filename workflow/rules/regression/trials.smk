# One check for each method, then one job for each trial.


rule check_method:
    input:
        script=script("check_method"),
        needs=lambda wildcards: AGENDA.unless_made_from(
            TRIALS.check_file(wildcards.engine), method_origin(wildcards)
        ),
    output:
        TRIALS.check_file("{engine}"),
    log:
        f"{LOGS}/regression_check/{{engine}}.log",
    wildcard_constraints:
        engine=one_of(TRIALS.engines),
    priority: 30
    localrule: True
    conda:
        env_by_job(method_env)
    params:
        method=untracked_json(method_origin),
        advice=untracked(
            lambda wildcards: going_on_with(
                "regression={methods: [...]}",
                [one for one in TRIALS.engines if one != wildcards.engine],
            )
        ),
    shell:
        python("{input.script:q} {params.method:q} {params.advice:q} {output:q} >{log:q} 2>&1")


rule trial:
    input:
        script=script("trial"),
        needs=needs_of_run(lambda wildcards: REGRESSION),
    output:
        update(TRIALS.run_file("{engine}", "{dataset}", "{config}", "{seed}")),
    log:
        TRIALS.log_file("{engine}", "{dataset}", "{config}", "{seed}"),
    wildcard_constraints:
        engine=one_of(TRIALS.engines),
        dataset=one_of(TRIALS.datasets),
        config=one_of(TRIALS.configs),
    group:
        lambda wildcards: REGRESSION.demand(wildcards.engine).batch
    conda:
        env_by_job(method_env)
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: REGRESSION.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(REGRESSION),
    params:
        origin=untracked_json(lambda wildcards: REGRESSION.origin(key_of(wildcards))),
        split=untracked(lambda wildcards: REGRESSION.split_file(key_of(wildcards))),
        limit=untracked(lambda wildcards: REGRESSION.demand(wildcards.engine).longest_seconds),
    shell:
        python(
            "{input.script:q} {params.origin:q} {params.split:q} {params.limit} "
            "{output:q} >{log:q} 2>&1"
        )


use rule prepare as regression_prepare with:
    input:
        split_files(TRIALS),
        [TRIALS.check_file(method) for method in TRIALS.engines],
    log:
        f"{LOGS}/regression_prepare.log",
