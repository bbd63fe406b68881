channels:
  - conda-forge
dependencies:
  - python =3.13
  - numpy =2.4
  - scikit-learn =1.9
  - gplearn =0.4.3
