title: Dry mass of Australian woodland trees, by species
credit: Williams et al. (2005), in the Biomass And Allometry Database, dfalster/baad
licence: CC0

folder: beyond/raw/tree_biomass
files:
  - name: data.csv
    url: https://raw.githubusercontent.com/dfalster/baad/e8bb28d6a17e2f311130df6963fd3f28221088cb/data/Williams2005/data.csv
    sha256: 7289d6653cb9e1d48c751601acc9440393a39fc702630f0ec40b3d87df2a4137

view: "{species}"
columns:
  D: DBH  # diameter at breast height, cm
  H: Ht  # height, m
  y: AGB  # dry mass above ground, kg
fewest_rows: 8

sha256: 9973e660e0e885ba7ecc6ae00ef73b02ffaa1cb67a317796962daa0ae9a6e549
