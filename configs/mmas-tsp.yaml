# MAX-MIN Ant System for TSPLIB files: the 912 candidates of Birattari's thesis (bundled).
solver:
  python: tuner.problems.mmas_tsp:solve
parameters:
  alpha: [0, 0.75, 1, 1.5]
  beta: [0, 1, 3, 5]
  # With alpha = 0 the ants ignore the pheromone, so its evaporation plays no part.
  rho: {values: [0, 0.1, 0.25, 0.5, 0.75, 0.9], when: alpha != 0}
  ants: [1, 5, 10, 25]
  local_search: [2-opt, 2.5-opt, 3-opt]
baseline: {alpha: 1, beta: 3, rho: 0.25, ants: 25, local_search: 3-opt}
