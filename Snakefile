include: "workflow/rules/main.smk"


rule all:
    default_target: True
    input:
        default_outputs,
