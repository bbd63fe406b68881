# The run that docs/reference.md shows. It has two minutes for each search.
name: reference
engines: [operon, operon_increased, physo, eggp, native]
configs: [size15_params2, size30_params4]
seeds: [0, 1, 2]
time_limit: 120
stored_results: docs/reference
