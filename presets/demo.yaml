# The embedded examples at a small budget. It downloads no data, and ranks no engines fairly.
name: demo
datasets: [theoph, puromycin, simulated_reaction]
engines: [operon, operon_increased, physo, eggp, native]
configs: [size15_params2]
seeds: [0, 1]
time_limit: 20
skip_unavailable: true

engine_definitions:
  physo:
    options: {epochs: 4, batch_size: 50}
  eggp:
    options: {generations: 20, population_size: 50}
  native:
    options: {candidates: 100000}
