# gplearn, which knows nothing of views, beside our engine and a search of one view by ours.
name: gplearn
datasets: [puromycin, theoph, orange]
engines: [native, native_of_one_view, gplearn]
configs: [size15_params4]
seeds: [0, 1, 2]
time_limit: 60

engine_definitions:
  native_of_one_view:
    adapter: native
    label: native, one view
    searched_views: 1
    max_constants: 2
    options: {candidates: 400000}
  gplearn:
    adapter: regressor
    env: envs/gplearn.yaml
    label: gplearn, lifted
    options:
      estimator: gplearn.genetic.SymbolicRegressor
      arguments:
        population_size: 500
        generations: 10
        function_set: [add, sub, mul, div, sqrt, log]
        parsimony_coefficient: auto
      # gplearn protects these two. Its division differs from ours only within 0.001 of a pole.
      functions: {sqrt: sqrt(abs(a)), log: log(abs(a))}
