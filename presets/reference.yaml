# The run that docs/reference.md shows: the paper's protocol, at two configs and three seeds.
name: reference
configs: [size15_params2, size30_params4]
seeds: [0, 1, 2]
stored_results: docs/reference
