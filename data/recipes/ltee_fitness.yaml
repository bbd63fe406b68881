title: Fitness of E. coli populations over 50,000 generations
credit: Wiser, Ribeck and Lenski (2013), in benjaminhgood/LTEE-metagenomic
licence: GPL-2.0 for the code; none stated for the data

folder: beyond/raw/ltee_fitness
files:
  - name: Concatenated.LTEE.data.all.csv
    url: https://raw.githubusercontent.com/benjaminhgood/LTEE-metagenomic/6eec13381ccdeaa89c7651a8196c7adb6a970d4a/additional_data/Concatenated.LTEE.data.all.csv
    sha256: d9a4802fcad75188a0e1b85bfae5cd3b8c3bdca4990dc3893bc5dab42df2115b

steps:
  - where: Complete == 'Yes'
view: "{Population}"
columns:
  t: Generation
  y: Fitness  # relative to the ancestor

sha256: c7182e56bf448f573ecec02599bba9832d739eea33eede9a6969ad562d48cd44
