# Iterated local search for QAPLIB files: the 400 candidates of Birattari's thesis (bundled).
solver:
  python: tuner.problems.ils_qap:solve
parameters:
  local_search: [best, first, firstDLB, tabu2n, tabu6n]
  perturbation: [fix, vns]
  strength: [1, 2, 3, 4, 5]
  acceptance:
    - better
    - constTemp_low-med
    - constTemp_med-high
    - constTemp_randomwalk
    - LSMC_metanet
    - restart_quick
    - restart_med
    - restart_slow
baseline: {local_search: first, perturbation: fix, strength: 3, acceptance: better}
