# Learn which object to decide next. The cost is the nodes expanded. Run with `tune evolve`.
solver:
  python: tuner.problems.bb_knapsack:solve
  options: {max_nodes: 30000} # over ten times what the baseline usually needs
parameters:
  priority: {formula: [p, w]} # the object's profit and weight
baseline: {priority: p / w}
instances:
  subdomains:
    unrelated: {generator: knapsack, count: 200}
    correlated: {generator: knapsack-correlated, count: 200}
test_instances:
  subdomains:
    unrelated: {generator: knapsack, count: 150}
    correlated: {generator: knapsack-correlated, count: 150}
    larger: {generator: knapsack, count: 150, sizes: [100, 150]}
deterministic: true
budget: 20000
