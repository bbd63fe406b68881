# Figures 1 and 2, and a fit figure for each dataset.


rule figure:
    input:
        script=script("figure"),
        metrics=METRICS,
        best=BEST_MODELS,
        splits=shown_splits,
    output:
        figure_files("{figure}")[0],
        report(figure_files("{figure}")[1], caption="../../report/caption.rst", category="Figures"),
    log:
        f"{LOGS}/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(FIGURES + BY_SETTING),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        subject=subject_of,
        caption=lambda wildcards: figure_caption(
            subject_of(wildcards), STUDY.scoring, CONFIG.best_model_by
        ),
        presentation=PRESENTATION,
        code=code_of("figure"),
    shell:
        python(
            "{input.script:q} {params.subject} {params.presentation:q} "
            "{input.metrics:q} {input.best:q} {output:q} >{log:q} 2>&1"
        )


for figure in ["figure1", "figure2", "ranks", *STUDY.numbered_figures]:

    rule:
        name:
            figure
        input:
            files_of_target(figure),


for setting in BY_SETTING:

    rule:
        name:
            setting
        input:
            table_files(setting),
            figure_files(setting),
