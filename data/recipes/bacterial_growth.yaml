title: Growth of Pseudomonas putida under doses of tetracycline
credit: Claudia Seiler (TU Dresden), in tpetzoldt/growthrates
licence: GPL (>= 2)

folder: beyond/raw/bacterial_growth
files:
  - name: antibiotic.txt
    url: https://raw.githubusercontent.com/tpetzoldt/growthrates/143f4fd1e6684d552b354df3d233f54732467524/data/antibiotic.txt
    sha256: d4e3a59bd29c721c7edf462896d609717fc146489f9c7ec80705a20c55b5ebe6

read:
  delimiter: tab
steps:
  - where: repl in ['R3', 'R4']  # two of the four replicates
  - where: conc < 1
view: "{variable}"
columns:
  t: time  # hours
  y: value  # optical density

sha256: 53f2b793c16a62c227edb8c92e92e2bd3b127c0cbcfc2b1b08494aec779e139f
