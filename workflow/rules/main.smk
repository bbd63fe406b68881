# All rules. Snakemake takes no default target from an included file, so each Snakefile has its own.

from snakemake.utils import min_version

min_version("9.27")


include: "package.smk"
include: "common.smk"
include: "data.smk"
include: "multiview/common.smk"
include: "multiview/search.smk"
include: "multiview/tables.smk"
include: "multiview/figures.smk"
include: "multiview/report.smk"
include: "multiview/redraw.smk"
include: "regression/common.smk"
include: "regression/trials.smk"
include: "regression/outputs.smk"
include: "race/common.smk"
include: "race/searches.smk"
include: "race/outputs.smk"
include: "containers.smk"


report: "../report/workflow.rst"


# Its output is backdated before each call, so a job that takes it as an input runs again.
rule outdated:
    input:
        str(NOTES),
    output:
        touch(AGENDA.outdated_file),
    priority: 40
    localrule: True


if str(rules.outdated.output[0]) != str(AGENDA.outdated_file):
    sys.exit(
        "Error: manyview's module takes no prefix. The `name` in its config names its folders."
    )


onstart:
    begin()


onsuccess:
    if not CONFIG.partial:
        discard_spares(STUDIES)
    if not close():
        sys.exit(1)


onerror:
    close()
