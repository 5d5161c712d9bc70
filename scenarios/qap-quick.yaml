# The thesis' 400 candidates for QAP, with runs of about 3 ms on smaller instances.
solver:
  config: ../configs/ils-qap.yaml
  options: {work: 3000}
instances: {generator: qap, count: 150, sizes: [45, 54]}
test_instances: 20%
budget: 6x
