# For `manyview run` and `manyview status`, where the user's Python has no Snakemake.
channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - filelock
  - typer
  - pip
  - pip:
      - snakemake[reports] >=9.27,<10
      - snakemake-executor-plugin-cluster-generic >=1
      - snakemake-executor-plugin-slurm >=2.8,<3
