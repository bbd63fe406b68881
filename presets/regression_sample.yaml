# The cheap preset, on 16 small datasets with three trials.
name: regression_sample
default_study: regression
seeds: [0, 1, 2]
regression:
  tune: false
  datasets: [
    1027_ESL, 1028_SWD, 1089_USCrime, 192_vineyard, 210_cloud, 522_pm10, 557_analcatdata_apnea1,
    579_fri_c0_250_5, 588_fri_c4_1000_100, 606_fri_c2_1000_10, 607_fri_c4_1000_50,
    608_fri_c3_1000_10, 612_fri_c1_1000_5, 620_fri_c1_1000_25, 650_fri_c0_500_50,
    678_visualizing_environmental
  ]
