title: Polarisation curves of a PEM fuel cell at 12 pressures and humidities
credit: Hamidi, Haghighi and Askari (2020), in ECSIM/pem-dataset1
licence: CC-BY-4.0

folder: beyond/raw/fuelcell
files:
  - name: 2.csv
    url: https://raw.githubusercontent.com/ECSIM/pem-dataset1/35150a838a5043a3bf8abec3ba158885450b583e/Standard%20Test%20of%20Nafion%20Membrane%20112/2.csv
    sha256: cc603ee356c7f1f47a9b88b6fe9d3af2a7a66fecf0d35f3a51353bed3c79c143

steps:
  - where: membrane_compression == 5  # the lowest of three
  - where: current_density > 0
view: "{pressure}psig-rh{relative_humidity}"
columns:
  i: current_density/1000  # A/cm^2
  y: cell_voltage  # V
digits: 8

sha256: 708ccf150f6eaff0807a33c78f5b77caa312d0db157c4eb61b97bd2485ef2433
