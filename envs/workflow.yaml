# For `manyview run`, `status` and `merge`, where the user's Python has no Snakemake.
channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - filelock
  - typer
  # To check the runs of earlier releases against their data.
  - openpyxl >=3.1.3,<3.2
  - xlrd =2
  - pint >=0.24.4
  - pooch =1.9
  - scipy =1.17
  - pip
  - pip:
      - pandas >=3.1,<3.2  # as in data.yaml
      - snakemake[reports] >=9.27,<10
      - snakemake-executor-plugin-cluster-generic >=1
      - snakemake-executor-plugin-slurm >=2.8,<3
