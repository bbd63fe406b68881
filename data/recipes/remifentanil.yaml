title: Remifentanil in volunteers' blood after an infusion
credit: Minto et al. (1997; recalled by a model), in R's nlme, through vincentarelbundock/Rdatasets
licence: GPL-3.0 for the repository, which states none for the data

folder: beyond/raw/remifentanil
files:
  - name: Remifentanil.csv
    url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/nlme/Remifentanil.csv
    sha256: 16492abd6b316646a17355afecf15466a608e8e13436679c2227586874b5f1d5

steps:
  - where: Rate == 0  # the infusion has stopped
  - where: Subject % 3 == 1  # every third volunteer
view: subject {Subject}
columns:
  t: Time  # minutes since the infusion began
  y: conc  # ng/ml
fewest_rows: 12

sha256: 24e476ac018fd18a9b9f3886554cbbd2fa1b1c77a0e5bbe7d371775aedc41a62
