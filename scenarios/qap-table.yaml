# With `tune brute`, measures benchmarks/tables/ils-qap: 400 candidates on 200 instances.
solver:
  config: ../configs/ils-qap.yaml
  options: {work: 9000}
instances: {generator: qap, count: 200}
budget: 200x
