# The first experiment of Birattari's thesis (5.1.1) at full size: up to 17 hours of CPU time.
solver: ../configs/ils-qap.yaml
instances: {generator: qap, count: 800}
test_instances: 10%
time_limit: 10s
budget: 15x
