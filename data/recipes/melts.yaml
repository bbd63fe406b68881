title: Viscosity of sodium and potassium silicate melts
credit: Several laboratories, compiled by Le Losq and Neuville (2017) in charlesll/ViscoAG
licence: GPL-3.0

folder: beyond/raw/melts
files:
  - name: visco_silicates_Julia.csv
    url: https://raw.githubusercontent.com/charlesll/ViscoAG/ace9a341ba55e86e69a7d98c65f04ab5bd5af59a/data/visco_silicates_Julia.csv
    sha256: 823cb10a381eb1ba17c6324b1841ac4994ab382da8b5bb9a70fb0f7ae7ce95dc

read:
  skip_lines: 1
  # The oxides are in mol%. The file's header says viscosity, but the values are its logarithm.
  names: [SiO2, Na2O, K2O, Tg, T, log_viscosity]
steps:
  - where: SiO2 < 100  # pure silica was measured at far higher temperatures
view: Na{Na2O:g}-K{K2O:g}
columns:
  T: T  # K
  y: log_viscosity  # log10 of Pa s
fewest_rows: 8
digits: 8

sha256: 5354f8516ad6bd948de91edfd64f00cfe2e7e026f33db688f99333b42980a9fc
