title: Response of a leaf's photosynthesis to CO2 at eight light levels
credit: Stinziano et al., in cdmuir/photosynthesis
licence: MIT

folder: beyond/raw/leaf_co2
files:
  - name: A_Ci_Q_data_1.csv
    url: https://raw.githubusercontent.com/cdmuir/photosynthesis/dee21b23e504f908c1acecbdf11033d8218bad67/inst/extdata/A_Ci_Q_data_1.csv
    sha256: 79fa1a1fac2678c3031425f048854426268c15cd7adc19009c093ad7f93ede60

view: light {Qin:.0f}
columns:
  Ci: Ci  # CO2 inside the leaf, µmol/mol
  y: A  # net uptake, µmol/m^2/s

sha256: d2593c5a0845e294191908d1986f3f05d1b0d5c16330f723e385645e8b467e8b
