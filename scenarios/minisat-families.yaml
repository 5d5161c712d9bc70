# Does one setting of minisat beat its defaults on two families of formulas?
# First write the formulas: python scenarios/write_formulas.py
solver:
  config: ../configs/minisat.yaml
  cost: {regex: 'propagations\s*:\s*(\d+)'}   # runs this short are too noisy to time
instances:
  subdomains:
    colouring: generated/colouring
    random-3sat: generated/random_3sat
test_instances: 40%
time_limit: 10s
budget: 1500
