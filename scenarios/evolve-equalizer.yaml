# Learn the error function of a blind equalizer. The cost is the symbols that come out wrong.
# Run with `tune evolve`.
solver:
  python: tuner.problems.equalizer:solve
parameters:
  error: {formula: [b]} # the filter's output
baseline: {error: b ** 3 - b}
evolve:
  operators: + - * / ** abs sign
instances:
  subdomains:
    easy: {generator: channel-easy, count: 150}
    medium: {generator: channel-medium, count: 150}
    hard: {generator: channel-hard, count: 150}
test_instances:
  subdomains:
    easy: {generator: channel-easy, count: 250, seed: 3}
    medium: {generator: channel-medium, count: 250, seed: 3}
    hard: {generator: channel-hard, count: 250, seed: 3}
    equal: {generator: channel-equal, count: 250, seed: 3}
budget: 50000
