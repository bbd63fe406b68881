# The 2025 paper's protocol. Change it with an overlay (--configfile) rather than here;
# docs/configuration.md explains every key.

name: paper
datasets: [supernovae, galaxies, michaelis_menten, nikuradse, networks]
engines: [operon, operon_increased, pysr, physo, eggp, native]
configs: [size15_params2, size15_params4, size30_params2, size30_params4]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

time_limit: 1800
grace: 120
max_job_hours: 73
operators: [add, sub, mul, div, pow, exp, log, sqrt, abs, square]
split: random
train_fraction: 0.8
scores: [mse]
rank_by: test_mse
select_by: engine
best_model_by: train
data_mirror: null
partial: false
skip_unavailable: false
stored_results: null
share: null
default_study: multiview
figures: {width: 7.2, font: null, font_size: 8, footnotes: true}

config_definitions:
  size15_params2: {max_size: 15, max_params: 2}
  size15_params4: {max_size: 15, max_params: 4}
  size30_params2: {max_size: 30, max_params: 2}
  size30_params4: {max_size: 30, max_params: 4}

engine_definitions:
  operon:
    adapter: operon
    label: Operon
    color: "#E69F00"
    memory_mb: 500
    expected_seconds: 2
    from_paper: true
    aggregation: worst
    options: {generations: 100, population_size: 100, pool_size: 5, optimizer_iterations: 3}
  operon_increased:
    adapter: operon
    label: Operon (increased)
    color: "#D55E00"
    memory_mb: 500
    expected_seconds: 25
    from_paper: true
    aggregation: worst
    options: {generations: 1000, population_size: 1000, pool_size: 5, optimizer_iterations: 100}
  pysr:
    adapter: pysr
    label: PySR
    color: "#CC79A7"
    memory_mb: 3000
    expected_seconds: 900
    from_paper: true
    options:
      iterations: 100
      population_size: 100
      populations: 31
      optimizer_restarts: 2
      optimizer_iterations: 3
      selection: loss
  physo:
    adapter: physo
    label: PhySO
    color: "#009E73"
    memory_mb: 1200
    expected_seconds: 900
    from_paper: true
    max_constants: 2
    options: {epochs: 100, batch_size: 100, optimizer_iterations: 3}
  eggp:
    adapter: eggp
    label: eggp
    color: "#0072B2"
    memory_mb: 2000
    expected_seconds: 200
    from_paper: true
    aggregation: worst
    options:
      generations: 100
      population_size: 100
      optimizer_iterations: 50
      optimizer_repeats: 3
  native:
    adapter: native
    label: native
    color: "#000000"
    memory_mb: 800
    expected_seconds: 25
    aggregation: worst
    max_constants: 2
    options: {candidates: 400000}

  # Baselines: each dataset's `law`, and the command that a scientist would run.
  accepted:
    adapter: formula
    label: Accepted law
    color: "#888888"
    memory_mb: 800
    expected_seconds: 5
  fit:
    adapter: fit
    label: manyview fit
    color: "#AA3377"
    memory_mb: 1500
    expected_seconds: 30

  # The newest releases, on the paper's budgets. presets/newest.yaml runs them beside the paper's.
  pysr2:
    adapter: pysr2
    label: PySR 2
    color: "#882255"
    memory_mb: 3000
    expected_seconds: 900
    options:
      iterations: 100
      population_size: 100
      populations: 31
      optimizer_restarts: 2
      optimizer_iterations: 3
      selection: loss
  eggp2:
    adapter: eggp2
    label: eggp 2
    color: "#56B4E9"
    memory_mb: 2000
    expected_seconds: 200
    aggregation: worst
    options:
      generations: 100
      population_size: 100
      optimizer_iterations: 50
      optimizer_repeats: 3

dataset_definitions:
  supernovae:
    label: Supernovae
    figure: 3
    shown_views: 3
    input_names: [t]
    x_label: Time from peak (days)
    y_label: Normalised flux
    view_labels:
      data_0: ZTF 764116400012133, g band
      data_1: ZTF 764116400012133, r band
      data_2: ZTF 717101200000722, g band
      data_3: ZTF 717101200000722, r band
      data_4: ZTF 679215400015888, g band
      data_5: ZTF 679215400015888, r band
  galaxies:
    label: Galaxies
    figure: 4
    shown_views: 5
    input_names: [r]
    x_label: Radius / optical radius
    y_label: Normalised velocity
    view_labels:
      data_0: Co-added curve 1
      data_1: Co-added curve 2
      data_2: Co-added curve 3
      data_3: Co-added curve 4
      data_4: Co-added curve 5
      data_5: Co-added curve 6
      data_6: Co-added curve 7
      data_7: Co-added curve 8
      data_8: Co-added curve 9
      data_9: Co-added curve 10
      data_10: Co-added curve 11
      data_11: Co-added curve 12
      data_12: Co-added curve 13
      data_13: Co-added curve 14
      data_14: Co-added curve 15
      data_15: Co-added curve 16
      data_16: Co-added curve 17
      data_17: Co-added curve 18
      data_18: Co-added curve 19
      data_19: Co-added curve 20
      data_20: Co-added curve 21
      data_21: Co-added curve 22
      data_22: Co-added curve 23
      data_23: Co-added curve 24
      data_24: Co-added curve 25
      data_25: Co-added curve 26
  michaelis_menten:
    label: Michaelis-Menten
    figure: 5
    input_names: [t]
    x_label: Time (min)
    y_label: Converted fraction [P]/[S]
    view_labels:
      data_0: 333 mM
      data_1: 166.7 mM
      data_2: 83 mM
      data_3: 41.6 mM
      data_4: 20.8 mM
  nikuradse:
    label: Nikuradse
    figure: 6
    input_names: [logRe]
    x_label: log₁₀ Reynolds number
    y_label: log₁₀ (100 × friction factor)
    view_labels:
      data_0: r/k = 15
      data_1: r/k = 30.6
      data_2: r/k = 60
      data_3: r/k = 126
      data_4: r/k = 252
      data_5: r/k = 507
  networks:
    label: Network degrees
    figure: 7
    shown_views: 5
    input_names: [lnk]
    x_label: ln degree
    y_label: ln frequency
    view_labels:
      com-youtube_degree_distribution: YouTube
      flickr-links_degree_distribution: Flickr
      livejournal-links_degree_distribution: LiveJournal
      livemocha_degree_distribution: Livemocha
      loc-brightkite_edges_degree_distribution: Brightkite
      loc-gowalla_edges_degree_distribution: Gowalla
      orkut-links_degree_distribution: Orkut
      petster-friendships-dog-uniq_degree_distribution: Dogster

  theoph:
    path: data/raw/examples/theoph.csv
    label: Theophylline
    shown_views: 4
    x_label: Time since dose (h)
    y_label: Serum concentration (mg/L)
  puromycin:
    path: data/raw/examples/puromycin.csv
    label: Puromycin
    x_label: Substrate concentration (ppm)
    y_label: Reaction rate (counts/min²)
  orange:
    path: data/raw/examples/orange.csv
    label: Orange trees
    x_label: Age (days)
    y_label: Trunk circumference (mm)
  simulated_reaction:
    path: data/raw/examples/simulated_reaction.csv
    sigma: sigma
    label: Reaction (simulated)
    y_label: simulated rate
