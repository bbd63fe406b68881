channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - pandas =3.0
  - pint
  - pooch =1.9
  - openpyxl =3.1
  - xlrd =2
  - pyyaml
