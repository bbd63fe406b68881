title: Ageing of 15 gallium arsenide lasers at 80 °C
credit: Meeker and Escobar (1998), Statistical Methods for Reliability Data; in Auburngrads/SMRD
licence: GPL (>= 2)

folder: beyond/raw/laser
files:
  - name: GaAsLaser.txt
    url: https://raw.githubusercontent.com/Auburngrads/SMRD/4875f55cedf8a6b16da80532c573700ac5418df8/inst/extdata/GaAsLaser.txt
    sha256: 0c44fcc952690bb61766e65cf030cdb193315cc1d5fc1f87634c26bb2fb1337d

read:
  delimiter: space
steps:
  - where: Hours != 0  # the increase is counted from then
view: unit{Unit:.0f}
columns:
  t: Hours
  y: Increase  # of the operating current, per cent
digits: 8

sha256: a3a9fb26b29d637e1f843859c458ee295477b745a92f81d26ea31497ce362ae7
