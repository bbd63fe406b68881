channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - numba =0.68
  - filelock
  - platformdirs
  - pandas =3.0
  - scipy =1.17
  - scikit-learn =1.9
  - xgboost 3.4.* cpu*
