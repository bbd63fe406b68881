title: Sliding wear of 12 specimens of an alloy
credit: Meeker and Escobar (1998), Statistical Methods for Reliability Data; in Auburngrads/SMRD
licence: GPL (>= 2)

folder: beyond/raw/wear
files:
  - name: MetalWear.txt
    url: https://raw.githubusercontent.com/Auburngrads/SMRD/4875f55cedf8a6b16da80532c573700ac5418df8/inst/extdata/MetalWear.txt
    sha256: 3c25c8e5411edf37a9fb3eb52eae0de353642e445a1da71bc26059e3fbf3127e

read:
  delimiter: space
view: unit{Unit:.0f}
columns:
  cycles: Cycles
  y: Microns
digits: 8

sha256: 461a8474680a3d84127c0b7b98ebbdeebe843a2e6c355ab88eb64301ab0eb9c9
