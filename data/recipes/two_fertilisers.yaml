title: Yield of four crops under phosphorus and a second nutrient
credit: Heady, Pesek and Brown (1955), in kwstat/agridat
licence: MIT

folder: beyond/raw/two_fertilisers
files:
  - name: heady.fertilizer.txt
    url: https://raw.githubusercontent.com/kwstat/agridat/5919e3fb126c9c6da48946d0e8648d410dbddc53/data/heady.fertilizer.txt
    sha256: 0275d5b5c18d48c9871b735273dc55e1418557335154e8b36fe376943efaa7cf

read:
  delimiter: tab
view: "{crop}"
columns:
  P: P
  X: N + K  # corn got only nitrogen, and the legumes only potassium
  y: yield

sha256: 970391029714dedf00169c2f00480e070510ee91e17a266421040aac46372274
