title: Core loss of eight ferrites under sine waves at 25 °C
credit: >-
  Princeton's MagNet project, reduced to complex permeability by Paderborn's LEA in
  upb-lea/materialdatabase
licence: GPL-3.0

folder: beyond/raw/ferrite
# Without 3C90, 3C94 and N87, which have three times as many rows.
files:
  - name: 3C92.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/3C92.csv
    sha256: d9d614a50e2d8091a5b8ad2a018ddcab50849c363b124827be590217bf84f483
    values: {material: 3C92}
  - name: 3C95.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/3C95.csv
    sha256: b57e04096bb8086c8ea28db927af8c1b4288cceb6b08667010c9e9b0c66e376f
    values: {material: 3C95}
  - name: 3E6.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/3E6.csv
    sha256: 94115b00ba08ccd5a5420b14e5c08b4718324b58c3f77a6eacac11c0a308fb35
    values: {material: 3E6}
  - name: 3F4.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/3F4.csv
    sha256: e2b998247b3d9ed151de38ca5693128c5dc892e9bcff6f1a42006381b4e12319
    values: {material: 3F4}
  - name: N27.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/N27.csv
    sha256: fc2c7bff60a00300b626c90ff671f0afa7e1edbf999a64573fe57cc5db9c7de0
    values: {material: N27}
  - name: N30.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/N30.csv
    sha256: 0df81f14731012ce8d3caacfe03452307fe43ae1b260a8e5332e28c8540189b2
    values: {material: N30}
  - name: N49.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/N49.csv
    sha256: 45ecef3cd54a4a68959911e07c17b14a113407d327769cb41a4e9b3987f625ce
    values: {material: N49}
  - name: T37.csv
    url: https://raw.githubusercontent.com/upb-lea/materialdatabase/ba823ea9cd23d644cd2ba10601248d767fc8b2f5/materialdatabase/data/complex_permeability/MagNet/T37.csv
    sha256: 4e266419cc8b60655ea777398cff0e3f3dbb0cb47a35fe4f7e305b3382bd551e
    values: {material: T37}

steps:
  - where: T == 25 and h_offset == 0
  # The source turned each measured loss into a complex permeability. This turns it back.
  - compute: mu0 = 4e-7*pi
  - compute: loss = pi*f*b^2*mu_imag/(mu0*(mu_real^2 + mu_imag^2))
view: "{material}"
columns:
  f: f/1000  # kHz
  B: 1000*b  # peak flux density, mT
  y: loss/1000  # kW/m^3
digits: 8

sha256: 075e615a0b0cdddef6a55696f536ec6e40e0ef3e7eebed356dbc7522336b0a73
