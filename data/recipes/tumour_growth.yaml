title: Growth of human breast tumours in mice
credit: Vaghi et al. (2020), in cristinavaghi/plumky
licence: GPL-3.0

folder: beyond/raw/tumour_growth
files:
  - name: breast_vol_data.txt
    url: https://raw.githubusercontent.com/cristinavaghi/plumky/b1abd49e1975d7d5f9ac4085daf528b7bec4a1d9/data/breast_vol_data.txt
    sha256: f6641ce7319b7fb99d6d41bbe1f2eff0cc17fe8385030178234c34e9bda5df27

read:
  delimiter: tab
steps:
  - where: Observation > 0
view: mouse {ID}
columns:
  t: Time  # days since the injection
  y: Observation  # volume, mm^3
fewest_rows: 8

sha256: c5956bd12417cf236af88e0d5cb7fa335b36275cdfae116f22c4d8c00596e565
