# The second experiment of Birattari's thesis (5.1.2) at full size: up to 39 hours of CPU time.
solver: ../configs/mmas-tsp.yaml
instances: {generator: tsp, count: 500}
test_instances: 10%
time_limit: 10s
budget: 15x
