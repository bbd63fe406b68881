title: Flow curves of an emulsion at seven oil fractions
credit: >-
  Dekker, Dinkgreve, de Cagny, Koeze, Tighe and Bonn (2018); digitised in krlennon/mastercurves
licence: GPL-3.0

folder: beyond/raw/emulsion
files:
  - name: emulsions_v2.csv
    url: https://raw.githubusercontent.com/krlennon/mastercurves/cb2cc3567e00fcaf62e145301366960668cb870a/demos/data/emulsions_v2.csv
    sha256: 66479a29d149ab8fe2c242501cbb501d1817920d21e1c378167608c807f0da18

read:
  skip_lines: 1
# Each oil fraction has its own pair of columns.
stack:
  - {values: {phi: 0.68}, columns: {rate: 1, stress: 2}}
  - {values: {phi: 0.70}, columns: {rate: 3, stress: 4}}
  - {values: {phi: 0.72}, columns: {rate: 5, stress: 6}}
  - {values: {phi: 0.74}, columns: {rate: 7, stress: 8}}
  - {values: {phi: 0.76}, columns: {rate: 9, stress: 10}}
  - {values: {phi: 0.78}, columns: {rate: 11, stress: 12}}
  - {values: {phi: 0.80}, columns: {rate: 13, stress: 14}}
view: phi{phi}
columns:
  rate: rate  # of shear, 1/s
  y: stress  # Pa
digits: 8

sha256: a9e993439ddbb54fa4f33675b9693b5d7968e084cbc8dec48a69db12d4b23c6c
