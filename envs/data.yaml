channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - pint >=0.24.4
  - pooch =1.9
  - openpyxl >=3.1.3,<3.2
  - xlrd =2
  - pyyaml
  - pip
  - pip:
      # conda-forge has only 3.0, which misreads numbers with many leading zeros.
      - pandas >=3.1,<3.2
