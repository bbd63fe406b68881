# Chooses each peer's settings for the race: the candidates, on splits that the race doesn't use.
name: race_tuning
configs: [size15_params2]
seeds: [100]
time_limit: 30
engines: [
  operon_large, operon_small, operon_thorough, pysr_default, pysr_few, pysr_fitting,
  physo_paper, physo_small, eggp_paper, eggp_quick, eggp_large
]

engine_definitions:
  operon_large:
    adapter: operon
    options: &operon
      {generations: 1000000000, obey_caps: true, population_size: 1000, pool_size: 1000, optimizer_iterations: 10}
  operon_small:
    adapter: operon
    options: {<<: *operon, population_size: 300, pool_size: 300, optimizer_iterations: 30}
  operon_thorough:
    adapter: operon
    options: {<<: *operon, population_size: 5000, pool_size: 5000, optimizer_iterations: 10}
  pysr_default:
    adapter: pysr
    options: &pysr {iterations: 1000000, populations: 31, population_size: 27, optimizer_iterations: 8}
  pysr_few:
    adapter: pysr
    options: {<<: *pysr, populations: 3, optimizer_iterations: 30}
  pysr_fitting:
    adapter: pysr
    options: {<<: *pysr, populations: 8, optimizer_iterations: 30, optimize_weight: 0.01}
  physo_paper:
    adapter: physo
    options: {epochs: 1000000, batch_size: 100, optimizer_iterations: 3}
  physo_small:
    adapter: physo
    options: {epochs: 1000000, batch_size: 40, optimizer_iterations: 1}
  eggp_paper:
    adapter: eggp
    options: &eggp {generations: 1000000, population_size: 100, optimizer_iterations: 50, optimizer_repeats: 3}
  eggp_quick:
    adapter: eggp
    options: {<<: *eggp, optimizer_repeats: 1}
  eggp_large:
    adapter: eggp
    options: {<<: *eggp, population_size: 500, optimizer_repeats: 2}
