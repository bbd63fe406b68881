# Sources to training and test rows, for both studies.


rule fetch:
    input:
        script=script("fetch"),
        manifest=manifest,
    output:
        touch(f"{RAW_DATA}/.checked/{{dataset}}"),
    log:
        f"{RAW_DATA}/.checked/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATA),
    priority: 20
    localrule: True
    conda:
        DATA_ENV
    resources:
        downloads=1,
    params:
        name=lambda wildcards: DATA[wildcards.dataset].name,
    shell:
        python("{input.script:q} {input.manifest:q} {params.name} 2>&1 | tee {log:q} >&2")


rule tabulate:
    input:
        script=script("tabulate"),
        recipe=manifest,
        needs=needs_of_table,
    output:
        GRID.table_file("{dataset}"),
    log:
        f"{LOGS}/tabulate/{{dataset}}.log",
    priority: 15
    localrule: True
    conda:
        DATA_ENV
    shell:
        python("{input.script:q} {input.recipe:q} {output:q} >{log:q} 2>&1")


rule split:
    input:
        script=script("split"),
        manifest=manifest,
        needs=needs_of_split,
    output:
        GRID.split_file("{dataset}", "{seed}"),
        GRID.names_file("{dataset}", "{seed}"),
    log:
        f"{LOGS}/split/{{dataset}}/seed{{seed}}.log",
    wildcard_constraints:
        dataset=one_of(DATA),
    priority: 10
    localrule: True
    conda:
        DATA_ENV
    params:
        origin=untracked_json(split_origin),
        tables=untracked(tables_of),
    shell:
        python(
            "{input.script:q} {input.manifest:q} {params.origin:q} {output:q} "
            "{params.tables:q} >{log:q} 2>&1"
        )


rule data:
    input:
        split_files(GRID),
