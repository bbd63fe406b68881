from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir) / "config.yaml"
configfile: Path(workflow.basedir) / "regression.yaml"
configfile: Path(workflow.basedir) / "race.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/redraw.smk"
include: "workflow/rules/regression.smk"
include: "workflow/rules/race.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        branch(
            STUDY.config.default_study == "multiview",
            then=multiview_outputs,
            otherwise=regression_outputs(GRID.name),
        ),


onstart:
    drop_default_rate_limit(workflow)
    settle_forgotten_slurm_jobs(workflow)
    if any(job.name == "search" for job in workflow.dag.needrun_jobs()):
        for note in STUDY.notes():
            logger.warning(f"Note: {note}")


onsuccess:
    if not PARTIAL:
        discard_spares(GRID)
        discard_spares(TRIALS)
        for event in RACE.events.values():
            discard_spares(event.grid)
    if not close_studies():
        sys.exit(1)


onerror:
    close_studies()
