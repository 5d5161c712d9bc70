# With `tune brute`, measures benchmarks/tables/mmas-tsp: 912 candidates on 200 instances.
solver:
  config: ../configs/mmas-tsp.yaml
  options: {work: 4500}
instances: {generator: tsp, count: 200, sizes: [150, 200]}
budget: 200x
