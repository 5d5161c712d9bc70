# The thesis' 912 candidates for TSP, with runs of about 2 ms on smaller instances.
solver:
  config: ../configs/mmas-tsp.yaml
  options: {work: 2000}
instances: {generator: tsp, count: 150, sizes: [100, 150]}
test_instances: 20%
budget: 6x
