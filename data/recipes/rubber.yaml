title: Stress in vulcanised rubber under three kinds of stretch
credit: L. R. G. Treloar (1944); table in 3MAH/simcoon
licence: GPL-3.0

folder: beyond/raw/rubber
files:
  - name: Treloar.txt
    url: https://raw.githubusercontent.com/3MAH/simcoon/5413900c9cdc5997bd2eb506a599462f4826ae5e/examples/hyperelasticity/comparison/Treloar.txt
    sha256: a5cde9b5f2981edd0e77444279063a2deb5f860e2a8709b837c1d80af48affe2

read:
  delimiter: space
# The kind of test ties the second stretch to the first, as l2 = l1^power.
stack:
  - {values: {test: uniaxial, power: -0.5}, columns: {l1: lambda_1, stress: P1_MPa}}
  - {values: {test: pure-shear, power: 0}, columns: {l1: lambda_2, stress: P2_MPa}}
  - {values: {test: equibiaxial, power: 1}, columns: {l1: lambda_3, stress: P3_MPa}}
steps:
  - where: l1 != 1  # unstretched
view: "{test}"
columns:
  l1: l1
  l2: l1^power
  y: stress  # nominal, MPa
digits: 8

sha256: 926a3f6845341747e5c7a256a153784932c389206ea63e7181025d589058b66c
