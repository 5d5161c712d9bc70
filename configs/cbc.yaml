# CBC, the mixed-integer solver, on MPS and LP files (apt install coinor-cbc).
solver:
  # CBC acts on its arguments in order, so the settings go before -solve.
  command: cbc {instance} -randomSeed {seed} -randomCbcSeed {seed} {params} -solve
  flag: -{name} {value}
  # CBC exits with 0 whatever happens. So a run counts only if it refused no setting
  # and ended in a proof.
  success: >-
    (?x) \A (?! [\s\S]* (?: No\ match\ for | Possible\ options\ for | valid\ range\ is ) )
    [\s\S]* ^ (?: Result\ -\ (?: Optimal | .*infeasible ) | Optimal\ objective
    | Problem\ is\ (?: infeasible | unbounded ) | Pre-processing\ says\ infeasible )
  answer: '^(?:Objective value:|Optimal objective) +(\S+)|^(?:Result|Problem|Pre-).* (infeasible)'
  cost: time
parameters:
  preprocess: [off, on, sos]
  heuristicsOnOff: [off, on]
  gomoryCuts: [off, root, ifmove]
  mixedIntegerRoundingCuts: [off, ifmove]
  knapsackCuts: [off, ifmove]
  twoMirCuts: [off, root]
  strongBranching: [0, 5, 20]
  nodeStrategy: [fewest, depth, hybrid]
baseline: defaults            # no setting is passed: to CBC, naming a default can change the search
