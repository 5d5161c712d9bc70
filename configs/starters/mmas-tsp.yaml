# Runs as it is, on generated instances. For your own, write: instances: data/*.tsp
instances: {generator: tsp, count: 120, sizes: [100, 150]}
test_instances: 25%           # held out, to tell whether the winner really beats the baseline

time_limit: 10ms              # every run takes this long; tune at the limit that you will use
budget: 800                   # runs; or 15x for each candidate, or {wall_time: 2h}
