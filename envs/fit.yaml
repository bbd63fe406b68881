channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - numba =0.68
  - filelock
  - platformdirs
  - scipy =1.17
  - pint
  - pyyaml
  - threadpoolctl
