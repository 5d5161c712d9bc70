# Learn which city to visit next. The cost is the nodes expanded. Run with `tune evolve`.
solver:
  python: tuner.problems.bb_tsp:solve
  options: {max_nodes: 100000}
parameters:
  # c: the length of the partial tour with that city; m: a lower bound on the rest of the tour
  rank: {formula: [c, m]}
baseline: {rank: c}
instances:
  subdomains:
    10 cities: {generator: tsp, count: 200, sizes: 10}
    12 cities: {generator: tsp, count: 200, sizes: 12}
test_instances:
  subdomains:
    10 cities: {generator: tsp, count: 250, seed: 3, sizes: 10}
    12 cities: {generator: tsp, count: 250, seed: 3, sizes: 12}
    14 cities: {generator: tsp, count: 250, seed: 3, sizes: 14}
deterministic: true
budget: 50000
