# The 2018 paper's protocol, for `snakemake regression`. It shares `name` and `seeds` with
# config.yaml. Change it with an overlay; docs/regression.md explains every key.

regression:
  methods: [
    gsgp, afp, mrgp, eplex, eplex-1m, xgboost, gradboost, mlp, rf, kernel-ridge, adaboost,
    lasso-lars, linear-svr, linear-regression, sgd-regression, operon, native
  ]
  datasets: [
    1027_ESL, 1028_SWD, 1029_LEV, 1030_ERA, 1089_USCrime, 1096_FacultySalaries, 192_vineyard,
    195_auto_price, 207_autoPrice, 210_cloud, 228_elusage, 230_machine_cpu,
    485_analcatdata_vehicle, 519_vinnie, 522_pm10, 523_analcatdata_neavote,
    527_analcatdata_election2000, 542_pollution, 547_no2, 556_analcatdata_apnea2,
    557_analcatdata_apnea1, 561_cpu, 579_fri_c0_250_5, 581_fri_c3_500_25, 582_fri_c1_500_25,
    583_fri_c1_1000_50, 584_fri_c4_500_25, 586_fri_c3_1000_25, 588_fri_c4_1000_100,
    589_fri_c2_1000_25, 590_fri_c0_1000_50, 591_fri_c1_100_10, 592_fri_c4_1000_25,
    593_fri_c1_1000_10, 594_fri_c2_100_5, 595_fri_c0_1000_10, 596_fri_c2_250_5, 597_fri_c2_500_5,
    598_fri_c0_1000_25, 599_fri_c2_1000_5, 601_fri_c1_250_5, 602_fri_c3_250_10, 603_fri_c0_250_50,
    604_fri_c4_500_10, 605_fri_c2_250_25, 606_fri_c2_1000_10, 607_fri_c4_1000_50,
    608_fri_c3_1000_10, 609_fri_c0_1000_5, 611_fri_c3_100_5, 612_fri_c1_1000_5, 613_fri_c3_250_5,
    615_fri_c4_250_10, 616_fri_c4_500_50, 617_fri_c3_500_5, 618_fri_c3_1000_50,
    620_fri_c1_1000_25, 621_fri_c0_100_10, 622_fri_c2_1000_50, 623_fri_c4_1000_10,
    624_fri_c0_100_5, 626_fri_c2_500_50, 627_fri_c2_500_10, 628_fri_c3_1000_5, 631_fri_c1_500_5,
    633_fri_c0_500_25, 634_fri_c2_100_10, 635_fri_c0_250_10, 637_fri_c1_500_50, 641_fri_c1_500_10,
    643_fri_c2_500_25, 644_fri_c4_250_25, 645_fri_c3_500_50, 646_fri_c3_500_10, 647_fri_c1_250_10,
    648_fri_c1_250_50, 649_fri_c0_500_5, 650_fri_c0_500_50, 651_fri_c0_100_25, 653_fri_c0_250_25,
    654_fri_c0_500_10, 656_fri_c1_100_5, 657_fri_c2_250_10, 658_fri_c3_250_25, 659_sleuth_ex1714,
    663_rabe_266, 665_sleuth_case2002, 666_rmftsa_ladata, 678_visualizing_environmental,
    687_sleuth_ex1605, 690_visualizing_galaxy, 695_chatfield_4, 706_sleuth_case1202,
    712_chscase_geyser1
  ]
  tune: true
  folds: 5
  train_fraction: 0.75
  time_limit: 259200
  dataset_definitions: {}

  # `grid` is the paper's Table 1, and `untuned` its Table 3. `settings` hold in both cases;
  # for the libraries, they bring back the defaults of 2018.
  method_definitions:
    gsgp:
      estimator: manyview.regression.GSGP
      label: GSGP
      from_paper: true
      expected_seconds: 1
      settings: {initial_depth: 6}
      grid:
        - {population_size: [100], generations: [1000], crossover_rate: [0.0, 0.1, 0.2]}
        - {population_size: [200], generations: [500], crossover_rate: [0.0, 0.1, 0.2]}
        - {population_size: [1000], generations: [100], crossover_rate: [0.0, 0.1, 0.2]}
      untuned: {population_size: 200, generations: 500, crossover_rate: 0.2}
    afp:
      estimator: manyview.regression.AFP
      label: AFP
      from_paper: true
      expected_seconds: 1
      settings: {max_length: 64}
      grid:
        - {population_size: [100], generations: [1000], crossover_rate: [0.2, 0.5, 0.8]}
        - {population_size: [1000], generations: [100], crossover_rate: [0.2, 0.5, 0.8]}
      untuned: {population_size: 1000, generations: 100, crossover_rate: 0.8}
    mrgp:
      estimator: manyview.regression.MRGP
      label: MRGP
      from_paper: true
      expected_seconds: 30
      settings: {max_depth: 6, deep_crossover: true, alpha: 0.0001}
      grid:
        - {population_size: [100], generations: [1000], crossover_rate: [0.2, 0.5, 0.8]}
        - {population_size: [1000], generations: [100], crossover_rate: [0.2, 0.5, 0.8]}
      untuned: {population_size: 1000, generations: 100, crossover_rate: 0.2}
    eplex:
      estimator: manyview.regression.EPLEX
      label: EPLEX
      from_paper: true
      expected_seconds: 3
      settings: {max_length: 64}
      grid:
        - {population_size: [100], generations: [1000], crossover_rate: [0.2, 0.5, 0.8]}
        - {population_size: [1000], generations: [100], crossover_rate: [0.2, 0.5, 0.8]}
      untuned: {population_size: 1000, generations: 100, crossover_rate: 0.8}
    eplex-1m:
      estimator: manyview.regression.EPLEX1M
      label: EPLEX-1M
      from_paper: true
      expected_seconds: 30
      settings: {max_length: 100}
      grid:
        - {population_size: [500], generations: [2000], crossover_rate: [0.2, 0.5, 0.8]}
        - {population_size: [1000], generations: [1000], crossover_rate: [0.2, 0.5, 0.8]}
        - {population_size: [2000], generations: [500], crossover_rate: [0.2, 0.5, 0.8]}
      untuned: {population_size: 2000, generations: 500, crossover_rate: 0.8}

    xgboost:
      estimator: xgboost.XGBRegressor
      label: XGBoost
      from_paper: true
      expected_seconds: 3
      settings: {tree_method: exact, base_score: 0.5, n_jobs: 1}
      grid:
        - n_estimators: [10, 50, 100, 250, 500, 1000]
          learning_rate: [0.0001, 0.01, 0.05, 0.1, 0.2]
          gamma: [0, 0.1, 0.2, 0.3, 0.4]
          max_depth: [6]
          subsample: [0.5, 0.75, 1]
      untuned: {n_estimators: 1000, learning_rate: 0.01, gamma: 0, max_depth: 6, subsample: 0.5}
    gradboost:
      estimator: sklearn.ensemble.GradientBoostingRegressor
      label: Gradient boosting
      from_paper: true
      expected_seconds: 5
      grid:
        - n_estimators: [10, 100, 1000]
          min_weight_fraction_leaf: [0.0, 0.25, 0.5]
          max_features: [sqrt, log2, null]
      untuned: {n_estimators: 1000, min_weight_fraction_leaf: 0.0, max_features: null}
    mlp:
      estimator: sklearn.neural_network.MLPRegressor
      label: MLP
      from_paper: true
      expected_seconds: 1
      settings: {n_iter_no_change: 2, max_fun: 200}
      grid:
        - activation: [logistic, tanh, relu]
          solver: [lbfgs, adam, sgd]
          learning_rate: [constant, invscaling, adaptive]
      untuned: {activation: logistic, solver: lbfgs, learning_rate: constant}
    rf:
      estimator: sklearn.ensemble.RandomForestRegressor
      label: Random forest
      from_paper: true
      expected_seconds: 8
      grid:
        - n_estimators: [10, 100, 1000]
          min_weight_fraction_leaf: [0.0, 0.25, 0.5]
          max_features: [sqrt, log2, null]
      untuned: {n_estimators: 1000, min_weight_fraction_leaf: 0.0, max_features: null}
    kernel-ridge:
      estimator: sklearn.kernel_ridge.KernelRidge
      label: Kernel ridge
      from_paper: true
      expected_seconds: 0.05
      grid:
        - kernel: [linear, poly, rbf, sigmoid]
          alpha: [0.0001, 0.01, 0.1, 1]
          gamma: [0.01, 0.1, 1, 10]
      untuned: {kernel: rbf, alpha: 0.0001, gamma: 0.1}
    adaboost:
      estimator: sklearn.ensemble.AdaBoostRegressor
      label: AdaBoost
      from_paper: true
      expected_seconds: 5
      grid:
        - {n_estimators: [10, 100, 1000], learning_rate: [0.01, 0.1, 1, 10]}
      untuned: {n_estimators: 1000, learning_rate: 1}
    lasso-lars:
      estimator: manyview.regression.lars.NormalisedLassoLars
      label: Lasso (LARS)
      from_paper: true
      expected_seconds: 0.05
      grid:
        - {alpha: [0.0001, 0.001, 0.01, 0.1, 1]}
      untuned: {alpha: 0.001}
    linear-svr:
      estimator: sklearn.svm.LinearSVR
      label: Linear SVR
      from_paper: true
      expected_seconds: 0.05
      settings: {dual: true}
      grid:
        - C: [0.000001, 0.0001, 0.1, 1]
          loss: [epsilon_insensitive, squared_epsilon_insensitive]
      untuned: {C: 0.1, loss: squared_epsilon_insensitive}
    linear-regression:
      estimator: sklearn.linear_model.LinearRegression
      label: Linear regression
      from_paper: true
      expected_seconds: 0.05
      grid:
        - {fit_intercept: [true]}
      untuned: {fit_intercept: true}
    sgd-regression:
      estimator: sklearn.linear_model.SGDRegressor
      label: SGD regression
      from_paper: true
      expected_seconds: 0.05
      settings: {max_iter: 5, tol: null}
      grid:
        - {alpha: [0.000001, 0.0001, 0.01, 1], penalty: [l2, l1, elasticnet]}
      untuned: {alpha: 0.01, penalty: l1}

    # Today's entrants get 100,000 candidates, whose coefficients they fit, and no grid.
    operon:
      estimator: pyoperon.sklearn.SymbolicRegressor
      env: envs/operon.yaml
      label: Operon
      color: "#E69F00"
      expected_seconds: 60
      settings:
        allowed_symbols: add,sub,mul,div,constant,variable
        population_size: 1000
        generations: 100
        max_evaluations: 1000000000
        optimizer_iterations: 3
        max_length: 50
        n_threads: 1
    native:
      estimator: manyview.MultiViewRegressor
      label: native
      color: "#000000"
      expected_seconds: 5
      settings:
        candidates: 100000
        max_size: 50
        max_params: 12
        max_constants: 0
        select: mdl
        threads: 1
