# Learn on which vertex to branch. The cost is the nodes expanded. Run with `tune evolve`.
solver:
  python: tuner.problems.bb_cover:solve
  options: {max_nodes: 10000} # over ten times what the baseline usually needs
parameters:
  # l: live degree; n: the neighbours' mean live degree; dl: how far l fell since the parent node
  priority: {formula: [l, n, dl]}
baseline: {priority: l}
instances:
  subdomains:
    10%: {generator: graph-10, count: 150}
    20%: {generator: graph-20, count: 150}
    30%: {generator: graph-30, count: 150}
test_instances:
  subdomains:
    10%: {generator: graph-10, count: 250, seed: 3}
    20%: {generator: graph-20, count: 250, seed: 3}
    30%: {generator: graph-30, count: 250, seed: 3}
    50%: {generator: graph-50, count: 250, seed: 3}
    15% larger: {generator: graph-15, count: 250, seed: 3, sizes: [45, 50]}
deterministic: true
budget: 50000
