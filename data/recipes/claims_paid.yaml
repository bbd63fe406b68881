title: Insurance claims paid over time for eight accident years
credit: The 'quarterly' triangle of casact/chainladder-python; the insurer is not named
licence: MPL-2.0

folder: beyond/raw/claims_paid
files:
  - name: quarterly.csv
    url: https://raw.githubusercontent.com/casact/chainladder-python/bd0d53912d2b8a5042cd159e04b273ef755f6467/chainladder/utils/data/quarterly.csv
    sha256: 094b022d6226fc8f01d43c80c5e941a70e25a6e61d55ae3f39eb214e89e3e2c4

steps:
  - where: 1995 <= origin <= 2002  # later years have fewer than 16 quarters
  # A quarter is dated by its first month, and ends two months later.
  - compute: year = part(development, '-', 1)
  - compute: month = part(development, '-', 2) + 2
view: "{origin}"
columns:
  t: 12*(year - origin) + month  # since the accident year began
  y: paid  # cumulative
sort_by: [view, t]

sha256: e970234b5e2a298fdc868fc7254aebb6e649a9afc5ab3b7a954c2fa6a1954b6a
