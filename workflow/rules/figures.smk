# Figures 1 and 2, and a fit figure for each dataset.

FIGURES = ["figure1", "figure2", *STUDY.fit_figures]


rule figure:
    input:
        script=script("figure"),
        metrics=rules.metrics.output.metrics,
        best=rules.metrics.output.best,
        splits=shown_splits,
    output:
        figure_files("{figure}")[0],
        report(figure_files("{figure}")[1], caption="../report/caption.rst", category="Figures"),
    log:
        f"{LOGS}/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        subject=subject_of,
        caption=lambda wildcards: figure_caption(subject_of(wildcards), STUDY.config.best_model_by),
        presentation=PRESENTATION,
        code=made_with(
            "figure",
            ANALYSIS_ENV,
            "plots/*.py",
            "studies/multiview/figures/*.py",
            "studies/multiview/results.py",
            "model/*.py",
        ),
    shell:
        "python -Ps {input.script:q} {params.subject} {params.presentation:q} "
        "{input.metrics:q} {input.best:q} {output:q} >{log:q} 2>&1"


for figure in ["figure1", "figure2", *STUDY.numbered_figures]:

    rule:
        name:
            figure
        input:
            files_of_target(figure),
