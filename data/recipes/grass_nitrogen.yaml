title: Yield of four grasses under 21 rates of nitrogen
credit: Reid (1985), in kwstat/agridat
licence: MIT

folder: beyond/raw/grass_nitrogen
files:
  - name: reid.grasses.txt
    url: https://raw.githubusercontent.com/kwstat/agridat/5919e3fb126c9c6da48946d0e8648d410dbddc53/data/reid.grasses.txt
    sha256: 267ff51f56f2e896044bb9a20c76b1f89e463774e3c3f292705569d4099ed9bb

read:
  delimiter: tab
view: "{gen} {year}"
columns:
  N: nitro
  y: drymatter

sha256: a1d87bba4749768211a246621d049244b4628d35277c348d8b67b2f9cde477d1
