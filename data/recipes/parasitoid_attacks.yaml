title: Hosts parasitised by wasps in five laboratory series
credit: >-
  Hassan 1976, Huffaker and Matsumoto 1982, and Montoya 2000, compiled by Novak and Stouffer (2021)
  in stoufferlab/general-functional-responses
licence: MIT

folder: beyond/raw/parasitoid_attacks
# The source's series of means for wasps that don't avoid hosts already parasitised.
files:
  - name: Hassan_1976_Ag.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Hassan_1976/Hassan_1976_Ag.csv
    sha256: 2817fb49863d16857af649598d0333252ca6018438dcec4049ed6a3f3b9c2fda
    values: {series: Hassan_1976_Ag}
  - name: Hassan_1976_Br.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Hassan_1976/Hassan_1976_Br.csv
    sha256: 6e535db9914dcad57cc820cae8eb3887eb15671d8f650e60a5c510cebb1ca08e
    values: {series: Hassan_1976_Br}
  - name: Hassan_1976_Pp.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Hassan_1976/Hassan_1976_Pp.csv
    sha256: fa26a9fbb9c36031e72d1b29d9f66815d44dfcc0ae0b2cf34a5ecd45ed06f9f1
    values: {series: Hassan_1976_Pp}
  - name: Huffaker_1982.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Huffaker_1982/Huffaker_1982.csv
    sha256: 2d380779776ed79380a848ecd22bd562807866ded8a4c37d86d8ebf7d116f740
    values: {series: Huffaker_1982}
  - name: Montoya_2000.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Montoya_2000/Montoya_2000.csv
    sha256: c2fa32ad2c48d7dead8dcc7d9ed3e5493a9491ab30e821da9b1f187c50dcf9af
    values: {series: Montoya_2000}

view: "{series}"
columns:
  N: Nprey  # hosts
  P: Npredator  # wasps
  sigma: Nconsumed.se
  y: Nconsumed.mean

sha256: db02aab4ef4cb358f1f9f466915ad434ddc04b1bb865cbfe972f546266f15290
