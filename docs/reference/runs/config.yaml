# The study at the full time limit, which these run files belong to, and the race of docs/race.md.
name: reference_full
configs: [size15_params2, size30_params4]
seeds: [0, 1, 2]
stored_results: docs/reference
