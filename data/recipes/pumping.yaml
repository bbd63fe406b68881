title: Drawdown in three wells during the Sioux Flats pumping test
credit: >-
  The Sioux Flats pumping test (US Bureau of Reclamation, recalled by a model); in mbakker7/ttim
licence: MIT

folder: beyond/raw/pumping
files:
  - name: sioux100.txt
    url: https://raw.githubusercontent.com/mbakker7/ttim/e75759040362f010fc0b1a4e74cb20f9b32ee0c1/docs/03pumpingtests/data/sioux100.txt
    sha256: 85607a4406531655765bf522e8ee57a9a40f9bb89d57cb7b6740d8e680a8a860
    values: {distance: 100}
  - name: sioux200.txt
    url: https://raw.githubusercontent.com/mbakker7/ttim/e75759040362f010fc0b1a4e74cb20f9b32ee0c1/docs/03pumpingtests/data/sioux200.txt
    sha256: f960f4b736be49ef49f3137cde857b99aea3f1aa50b742d42a1a8e28ba1cf855
    values: {distance: 200}
  - name: sioux400.txt
    url: https://raw.githubusercontent.com/mbakker7/ttim/e75759040362f010fc0b1a4e74cb20f9b32ee0c1/docs/03pumpingtests/data/sioux400.txt
    sha256: a0fe334adce2cc287c052b36d49a44deafb66e5433fa71257b142c2f86dc736b
    values: {distance: 400}

read:
  delimiter: space
  names: [days, head]
view: "{distance}ft"
columns:
  t: 1440*days  # minutes
  y: -head  # m
digits: 8

sha256: 1d2c2ac664ebf7f4ada64a38fdb88375141c49998d3b29d1f8aece1aa67b6d79
