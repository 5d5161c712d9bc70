# minisat, the SAT solver, on DIMACS CNF files (apt install minisat).
solver:
  # The seed matters only where rnd-freq is above 0. Add -rnd-init to make every run random.
  command: minisat -rnd-seed={seed} {params} {instance}
  flag: -{name}={value}
  success_codes: [10, 20]     # satisfiable, unsatisfiable
  answer: '^(?:UN)?SATISFIABLE$'
  cost: time                  # or, free of timing noise: {regex: 'propagations\s*:\s*(\d+)'}
parameters:
  var-decay: [0.75, 0.85, 0.95, 0.99]
  rnd-freq: [0, 0.02]
  luby: {values: [-luby, -no-luby], flag: "{value}"}
  rfirst: [25, 100, 1000]
  phase-saving: [0, 1, 2]
  ccmin-mode: [0, 1, 2]
  elim: {values: [-elim, -no-elim], flag: "{value}"}
  grow: {values: [0, 4, 16], when: elim == "-elim"}
baseline:                     # minisat's defaults
  {var-decay: 0.95, rnd-freq: 0, luby: -luby, rfirst: 100, phase-saving: 2, ccmin-mode: 2,
   elim: -elim, grow: 0}
