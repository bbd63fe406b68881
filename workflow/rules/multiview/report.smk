# One page with everything.


rule report:
    input:
        script=script("report"),
        metrics=METRICS,
        best=BEST_MODELS,
        splits=rules.data.input,
        figures=[figure_files(figure) for figure in FIGURES],
    output:
        report(f"{GRID.results}/report.html", category="Report"),
    log:
        f"{LOGS}/report.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        presentation=PRESENTATION,
        figures=lambda wildcards: json.dumps(STUDY.fit_figures),
        further=as_json([FURTHER_TABLES, FURTHER_FIGURES]),
        provenance=as_json(provenance(STUDY)),
        code=code_of("report"),
    shell:
        python(
            "{input.script:q} {params.presentation:q} {params.figures:q} "
            "{params.further:q} {params.provenance:q} {input.metrics:q} {input.best:q} {output:q} >{log:q} 2>&1"
        )
