title: Feeding rates of predators in 18 series with prey replaced
credit: >-
  Chan 2017, Crowley and Martin 1989, Elliott 2005, Fussmann 2005, Medoc 2013 and 2015, Prokopenko
  2017, Vucetich 2002, and Walde 1984, compiled by Novak and Stouffer (2021) in
  stoufferlab/general-functional-responses
licence: MIT

folder: beyond/raw/feeding_rates
# Without Salt 1974, which has five rows, and Vucetich's _98 files, which the _14 ones contain.
files:
  - name: Chan_2017_ch.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Chan_2017/Chan_2017_ch.csv
    sha256: 4489e63639da2114043d324b9962d7f417599eb4c74bbeb3ee711c1dea39baf1
    values: {series: Chan_2017_ch}
  - name: Chan_2017_cs.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Chan_2017/Chan_2017_cs.csv
    sha256: d73becbf0b73b7d5123798f9cfbc8e3ad6b77cd20edbb96229d207c15b6e2742
    values: {series: Chan_2017_cs}
  - name: Chan_2017_lh.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Chan_2017/Chan_2017_lh.csv
    sha256: d4795253075bf74542c47003d1859392246f2512dddd070a55613e8e3b21ad47
    values: {series: Chan_2017_lh}
  - name: Chan_2017_ls.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Chan_2017/Chan_2017_ls.csv
    sha256: a59ec9e870bdd2e1a5fad78dacd5b7ef16754137caea5d2918f89304ad3e7a63
    values: {series: Chan_2017_ls}
  - name: Crowley_1989.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Crowley_1989/Crowley_1989.csv
    sha256: ef0f9c1abd1f0f73b95e20ab59bc656b2e5c6cb354ab3c4ca8308f38f2fc5bc4
    values: {series: Crowley_1989}
    columns: {Nconsumed: Nconsumed.mean}
  - name: Elliot_2005_i2.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Elliot_2005/Elliot_2005_i2.csv
    sha256: 5cd73ec000453db40f17f3943bf09a2c9418d9349a8ddb2a0443c70c7926c52f
    values: {series: Elliot_2005_i2}
  - name: Elliot_2005_i3.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Elliot_2005/Elliot_2005_i3.csv
    sha256: 35520a43860cce23ef6c61a1f3fd961c8fa3a4d108749c3f4b9a98a1a210533f
    values: {series: Elliot_2005_i3}
  - name: Elliot_2005_i4.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Elliot_2005/Elliot_2005_i4.csv
    sha256: 3063226d91d32848bc4a13565a3c6bbc61a1ffc1e91a04afa33aa4d4d8aab50a
    values: {series: Elliot_2005_i4}
  - name: Elliot_2005_i5.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Elliot_2005/Elliot_2005_i5.csv
    sha256: 5ee3e7615955aed3a8a081ab87894988d5384e269977a4d122bf086298d5cce5
    values: {series: Elliot_2005_i5}
  - name: Fussmann_2005.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Fussmann_2005/Fussmann_2005.csv
    sha256: 6acc1d2a266a845b2b21d656ce7ecb1305fdf2a13797a8b791fab6967b8dbf25
    values: {series: Fussmann_2005}
  - name: Medoc_2013.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Medoc_2013/Medoc_2013.csv
    sha256: aa66382ea60b586401c5d767b1b2602f608e77e447e2b5f77d9954889a2003b8
    values: {series: Medoc_2013}
  - name: Medoc_2015_be.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Medoc_2015/Medoc_2015_be.csv
    sha256: 515fbfedd06a2821bb58d8ea676afae761d475d69d9a831fe31bdb79d0b78aa1
    values: {series: Medoc_2015_be}
  - name: Medoc_2015_dv.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Medoc_2015/Medoc_2015_dv.csv
    sha256: aaa1a8463f0140f220ca84111541c9ea981d964e2c567ac187aa1d0af2a7398a
    values: {series: Medoc_2015_dv}
  - name: Medoc_2015_pu.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Medoc_2015/Medoc_2015_pu.csv
    sha256: 502fdd408f12f71d87a71db9a7a8df0a94ae7a1272ad3552ae3cdec5b7679689
    values: {series: Medoc_2015_pu}
  - name: Prokopenko_2017.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Prokopenko_2017/Prokopenko_2017.csv
    sha256: f2340de8f54b5a89b4204a79266a67d3720ccbabc6490f2bd96624d0d0109f4c
    values: {series: Prokopenko_2017}
  - name: Vucetich_2002_m14.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Vucetich_2002/Vucetich_2002_m14.csv
    sha256: 8b8631797b78564268bc4f0e5fc5d31b9c6218bfd5749ccd68bcb1934e1206a5
    values: {series: Vucetich_2002_m14}
  - name: Vucetich_2002_w14.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Vucetich_2002/Vucetich_2002_w14.csv
    sha256: c6cc25ea70ccc799cc4e1c4f65f7885b8d2ebab7d71dbbcb7941d5896af18e1f
    values: {series: Vucetich_2002_w14}
  - name: Walde_1984.csv
    url: https://raw.githubusercontent.com/stoufferlab/general-functional-responses/265d27c7dba8e972d42c92c4920318817bd39df1/data/One_Predator_One_Prey/Walde_1984/Walde_1984.csv
    sha256: 2829b1583b51dd33678583b33cab3b9fae40fab7c232384388121ed46b247192
    values: {series: Walde_1984}
    columns: {Nconsumed: Nconsumed.mean}

steps:
  - where: Nprey > 0 and Npredator > 0
view: "{series}"
columns:
  N: Nprey
  P: Npredator
  y: Nconsumed/Npredator/Time  # in each series' own units

sha256: 657b15e92038fc28f8ab076a7a958334b3c9312c1fdec17758d5d9f37d2649b8
