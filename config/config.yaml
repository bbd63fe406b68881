# A start for your own study: only the keys that differ from manyview's defaults.
name: mine
datasets: [puromycin, theoph]
engines: [operon, eggp, native]
configs: [size15_params2]
seeds: [0, 1, 2]
time_limit: 60
