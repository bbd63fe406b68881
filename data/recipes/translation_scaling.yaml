title: Loss of five translation models against the size of their training set
credit: >-
  Alabdulmohsin, Neyshabur and Zhai (2022), google-research's revisiting_neural_scaling_laws, as
  copied in DongWooLee-Eli/nslpfn
licence: MIT (the copy); Apache-2.0 upstream, recalled by a model

folder: beyond/raw/translation_scaling
files:
  - name: benchmark.lang.csv
    url: https://raw.githubusercontent.com/DongWooLee-Eli/nslpfn/10a5a60911a2a22ef453d8b4ddf1408b6a6075d9/data/benchmark.lang.csv
    sha256: 63c346db00a66b692e1ea9a0f71a2f2b267e55f74be5b863a92e199dffbf0983

steps:
  - where: Domain == 'NMT'
view: "{Model}"
columns:
  D: "`Seen Examples`"
  y: Loss  # log-perplexity

sha256: bd37d3d112a39f0878d9607fc05a535f72b57648fe88c111b8e4bb9b85013444
