title: Adoption of five genetically modified crops in the United States
credit: USDA Economic Research Service, in kwstat/agridat
licence: MIT

folder: beyond/raw/gm_crop_adoption
files:
  - name: usda.gmoadoption.txt
    url: https://raw.githubusercontent.com/kwstat/agridat/5919e3fb126c9c6da48946d0e8648d410dbddc53/data/usda.gmoadoption.txt
    sha256: 506838826055e924283cbf99ae8fe78682dfe93dcfa6276bb68c58ddc42ba7f2

read:
  delimiter: tab
view: "{crop}"
columns:
  t: year - 1995
  y: percent  # of the acres planted

sha256: 8b515015a8dd353899affe8f1de783daf44e0394828a2db7c9b3517c6199e50b
