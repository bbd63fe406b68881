# The run that docs/reference.md shows, and the race of docs/race.md.
name: reference
seeds: [0, 1, 2]
stored_results: reference

race:
  # Every third of the first 42 laws that the native engine wasn't tuned on.
  law_table: benchmarks/laws/fresh.csv
  laws: [
    bethe_stopping, buckingham_potential, van_laar, ontogenetic_growth, casson_blood_flow,
    vectorial_capacity, curve-number_runoff, chapman_layer, steinhart-hart, deal-grove,
    solow_transition, kepler_orbit, cooper-jacob_drawdown, mitscherlich-baule
  ]
  noise: [0.01, 0.05]
