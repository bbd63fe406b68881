title: Unit cost of technologies against their cumulative production
credit: The Santa Fe Institute's Performance Curve Database, in carnegie/clab_experience_curve
licence: MIT

folder: beyond/raw/experience_curves
files:
  - name: ExpCurves.csv
    url: https://raw.githubusercontent.com/carnegie/clab_experience_curve/9a6f8c494d8406eef10bb90808c28a3c4293ac32/ExpCurves.csv
    sha256: a116a3a9831efffffa5654440b1ec6777d1e2beff60d0fb4e35a88214db98353

view: "{Tech}"
columns:  # both relative to the first year
  Q: "`Normalized cumulative production`"
  y: "`Normalized unit cost`"
fewest_rows: 20

sha256: 73552484ed8dfbe67c90281cd694de8a6a42463e08de71464d92ff33c1fe9902
