title: Codling moth eggs killed by methyl bromide on apple cultivars
credit: Maindonald, Waddell and Petry (2001), in R's DAAG, through vincentarelbundock/Rdatasets
licence: GPL-3.0 for the repository, which states none for the data

folder: beyond/raw/codling_fumigation
files:
  - name: codling.csv
    url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/DAAG/codling.csv
    sha256: f6694f9d5830177b97e3ec2ac0502b3a3a3bc6df5795c079994e22c560e6fd63

steps:
  # Laplace's rule of succession keeps the binomial error above 0 where every egg died.
  - compute: p = (dead + 1)/(tot + 2)
view: "{Cultivar} {year}"
columns:
  ct: ct  # concentration, summed over time
  sigma: sqrt(p*(1 - p)/tot)
  y: dead/tot

sha256: 5bbd399f1a8a6bdaeeb9bd301b6073fcf3b78a0439fed2334b990a3e9c5fb456
