# One setting for two classes of QAP instances: dense flows (C1), and sparse, skewed ones (C2).
# The winner must beat the baseline in each class, on instances that the race never saw.
solver:
  config: ../configs/ils-qap.yaml
  options: {work: 3000}
instances:
  subdomains:
    C1: {generator: qap-c1, count: 130, sizes: [45, 54]}
    C2: {generator: qap-c2, count: 130, sizes: [45, 54]}
test_instances: 30%
budget: 6x
