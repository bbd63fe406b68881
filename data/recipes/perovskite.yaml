title: Compression of silicate perovskite with three contents of iron
credit: Lundin et al., Phys. Earth Planet. Inter. 168; in SHDShim/pytheos (S.-H. Shim)
licence: Apache-2.0

folder: beyond/raw/perovskite
files:
  - name: Lundin2007.csv
    url: https://raw.githubusercontent.com/SHDShim/pytheos/b524b3439dfacfee8fa46a3e0718d50520ac37c5/examples/7-11-eos-fit/data/Lundin2007.csv
    sha256: 5445d6f8e9e109be0838e32e47191991c45c34ab438938ef1da3c016c97ab13b

stack:
  - values: {sample: en100}
    columns: {volume: v(en100), pressure: p(en100), error: sp(en100)}
  - values: {sample: en91}
    columns: {volume: v(en91), pressure: p(en91), error: sp(en91)}
  - values: {sample: en85}
    columns: {volume: v(en85), pressure: p(en85), error: sp(en85)}
view: "{sample}"
columns:
  V: volume  # of the unit cell, cubic angstroms
  # The floor raises only the two rows at zero pressure, of which one states no error.
  sigma: max(error, 0.05)
  y: pressure  # GPa
digits: 8

sha256: 9854000c22b28deca41ebf1d7dda18230ffc06a18ab1aac00f6ed3aa706d28d5
