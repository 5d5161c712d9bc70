# CaDiCaL, the SAT solver, on DIMACS CNF files (apt install cadical).
solver:
  command: cadical -n --seed={seed} {params} {instance}
  success_codes: [10, 20]     # satisfiable, unsatisfiable
  answer: '^s ((?:UN)?SATISFIABLE)$'
  cost: time
parameters:                   # `cadical --help` lists many more
  stabilize: {values: [true, false], default: true}
  stabilizeonly: {values: [true, false], default: false, when: stabilize}
  restartint: {values: [2, 10, 100], default: 2}
  reduceint: [25, 100, 300, 1000]     # the default is 300 or 25, by version
  reducetarget: {values: [50, 75, 90], default: 75}
  target: {values: [0, 1, 2], default: 1}
  phase: {values: [true, false], default: true}
  elim: {values: [true, false], default: true}
  vivify: {values: [true, false], default: true}
baseline: defaults            # no setting is passed, since defaults change between versions
