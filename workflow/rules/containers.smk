# `--containerize` takes a rule's env only if it is a fixed file, so each env gets a rule here.

for number, env in enumerate(STUDIES.envs(sys.argv) if IS_CONTAINERIZING else []):

    rule:
        name:
            f"env{number}"
        conda:
            env
        shell:
            "true"
