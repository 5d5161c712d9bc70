# Runs as it is: tune race scenario.yaml
# For a ready-made solver instead, see: tune init --list

solver:
  python: anneal.py:solve     # called as solve(params, instance, seed, time_limit); returns the cost

  # For any program, replace the line above. No wrapper script is needed:
  # command: ./solve --seed {seed} {params} {instance}
  # flag: --{name}={value}                # how {params} spells a parameter
  # cost: {regex: 'best: (\S+)'}          # or time; by default, the last line that is only a number

parameters:
  start: [random, greedy]
  reach: [5, 15, 40]
  accept: [better, metropolis]
  temperature: {values: [1, 3, 10, 30], when: accept == "metropolis"}
  cooling: {values: [0.99, 0.999, 0.9999], when: accept == "metropolis"}
  # A continuous one: {range: [0.1, 100], log: true}
  # Add `default: 30` for the solver's own value. Defaults are the baseline if there is none.

# The settings to beat. With test instances, tune says whether the winner really does.
baseline: {start: random, reach: 40, accept: metropolis, temperature: 30, cooling: 0.999}

# Names, a folder, or a glob such as data/*.tsp
instances: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
            A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z]
test_instances: 30%           # held out from the race

time_limit: 5s                # CPU time for each run
budget: 600                   # runs; or 15x for each candidate, or {wall_time: 2h}
