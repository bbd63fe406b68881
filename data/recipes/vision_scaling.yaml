title: ImageNet error of six vision models against the examples seen in pretraining
credit: >-
  Alabdulmohsin, Neyshabur and Zhai (2022), google-research's revisiting_neural_scaling_laws, as
  copied in DongWooLee-Eli/nslpfn
licence: MIT (the copy); Apache-2.0 upstream, recalled by a model

folder: beyond/raw/vision_scaling
files:
  - name: benchmark.vision.csv
    url: https://raw.githubusercontent.com/DongWooLee-Eli/nslpfn/10a5a60911a2a22ef453d8b4ddf1408b6a6075d9/data/benchmark.vision.csv
    sha256: 23b00692d71e58aa5a2a941e831d57688e0977fdcf5f5125ff7b64283b5d9e83

steps:
  - where: Task == 'inet_10'  # ImageNet, from ten examples of each class
view: "{Model}"
columns:
  D: "`Seen Examples`"
  y: Loss  # the error rate

sha256: 9e119d87464583f06d7685e32674e94102531f450c6b57180ed8d0f46cd75447
