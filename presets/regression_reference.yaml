# The run that docs/regression.md shows: the paper's grid search, on ten small datasets.
name: regression_reference
default_study: regression
seeds: [0]
regression:
  datasets: [
    1089_USCrime, 192_vineyard, 210_cloud, 678_visualizing_environmental, 579_fri_c0_250_5,
    557_analcatdata_apnea1, 1027_ESL, 522_pm10, 650_fri_c0_500_50, 612_fri_c1_1000_5
  ]
