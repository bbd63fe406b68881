title: Total cross-sections of pions and photons on protons
credit: Many experiments, compiled by the Particle Data Group (2020); copy in dwinney/jpacPhoto
licence: MIT

folder: beyond/raw/pion
files:
  - name: rpp2020-pimp_total.dat
    url: https://raw.githubusercontent.com/dwinney/jpacPhoto/e5cbac23b300e96a36518d51ba9c1fe34a4c3796/data/piN/pdg/rpp2020-pimp_total.dat
    sha256: 4de2fac30b951992a806bab0301d7127a56b43f020d086b28cc4d6b50478fc60
    values: {beam: pi-p, beam_mass: 0.13957}
  - name: rpp2020-pipp_total.dat
    url: https://raw.githubusercontent.com/dwinney/jpacPhoto/e5cbac23b300e96a36518d51ba9c1fe34a4c3796/data/piN/pdg/rpp2020-pipp_total.dat
    sha256: 5f2ebb424893dda32a15219dc6706a8b84c9ed63a53dff903ee93de418bd03e4
    values: {beam: pi+p, beam_mass: 0.13957}
  - name: rpp2020-gammap_total.dat
    url: https://raw.githubusercontent.com/dwinney/jpacPhoto/e5cbac23b300e96a36518d51ba9c1fe34a4c3796/data/piN/pdg/rpp2020-gammap_total.dat
    sha256: 9b13d08c646877cfbbd50ed02518326910cd86cf4e2dc290543780aae7dc4af4
    values: {beam: gamma-p, beam_mass: 0}

read:
  delimiter: space
  names: [point, p, p_min, p_max, cross_section, stat_up, stat_down, sys_up, sys_down, author]
steps:
  # These authors inferred the cross-section from other reactions.
  - where: author not in ['PETROV', 'RYUTIN', 'KHOZE_VA', 'VERESHKOV']
  - compute: proton_mass = 0.93827
  - compute: s = beam_mass^2 + proton_mass^2 + 2*proton_mass*sqrt(p^2 + beam_mass^2)
  - where: s >= 25
  # The file has the statistical errors in mb, and the systematic ones in per cent.
  - compute: statistical = (stat_up + stat_down)/2
  - compute: systematic = cross_section*(sys_up + sys_down)/200
view: "{beam}"
columns:
  s: s  # the squared energy in the centre of mass, GeV^2
  sigma: sqrt(statistical^2 + systematic^2)
  y: cross_section  # mb
digits: 8

sha256: 00fa131f591f4a7338613a8d05e4759c94c27c69843b77e957546e90587052f4
