# The race's searches: anytime curves, unseen views and known laws, at equal CPU time.


rule simulate_law:
    input:
        script=script("simulate_law"),
        needs=lambda wildcards: AGENDA.unless_made_from(
            LAW_GRID.split_file(wildcards.dataset, wildcards.seed), law_origin(wildcards)
        ),
    output:
        LAW_GRID.split_file("{dataset}", "{seed}"),
    log:
        f"{LOGS}/simulate_law/{{dataset}}/seed{{seed}}.log",
    wildcard_constraints:
        dataset=one_of(RACE.problems),
        seed=r"\d+",
    priority: 10
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        origin=untracked_json(law_origin),
        place=untracked(lambda wildcards: RACE.problems[wildcards.dataset].law.place),
    shell:
        python("{input.script:q} {params.origin:q} {params.place:q} {output:q} >{log:q} 2>&1")


use rule check_engine as check_entrant with:
    input:
        script=script("check_engine"),
        needs=lambda wildcards: AGENDA.unless_made_from(
            RACE.check_file(wildcards.engine), RACE.field.program(wildcards.engine)
        ),
    output:
        RACE.check_file("{engine}"),
    log:
        f"{LOGS}/race_check/{{engine}}.log",
    wildcard_constraints:
        engine="[^/]+",
    conda:
        env_by_job(entrant_env)
    params:
        advice=untracked(
            lambda wildcards: going_on_with(
                "race={peers: [...], with_study: false}", RACE.peers_without(wildcards.engine)
            )
        ),
        program=untracked_json(lambda wildcards: RACE.field.program(wildcards.engine)),
        adapter=untracked(lambda wildcards: RACE.field.adapter(wildcards.engine)),


rule race_search:
    input:
        script=script("search"),
        needs=needs_of_run(heat_of),
    output:
        update(RACE_GRID.run_file("{engine}", "{dataset}", "{config}", "{seed}")),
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
        env_by_job(entrant_env)
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: RACE.demand(wildcards.engine).memory_mb(attempt),
        runtime=runtime(RACE),
    params:
        origin=untracked_json(lambda wildcards: heat_of(wildcards).origin(key_of(wildcards))),
        split=untracked(lambda wildcards: heat_of(wildcards).split_file(key_of(wildcards))),
        adapter=untracked(lambda wildcards: RACE.field.adapter(wildcards.engine)),
        settings=untracked_json(
            lambda wildcards: asdict(heat_of(wildcards).settings(key_of(wildcards)))
        ),
        grace=untracked(lambda wildcards: CONFIG.grace),
    shell:
        python(
            "{input.script:q} {params.adapter:q} {params.origin:q} {params.split:q} "
            "{params.settings:q} {params.grace} {output:q} >{log:q} 2>&1"
        )
