# Which of 110 inputs should a lazy learner see? The sub-samples grow as the race goes on.
solver:
  python: tuner.problems.lazy:solve
instances: [friedman-110-1] # one data set; each step's seed draws another sub-sample of it
effort: {samples: [500, 1000, 2000]}
budget: 600
# A Gram-Schmidt screen of the data chose these 20: python -m tuner.problems.lazy friedman-110-1
parameters:
  x3: [0, 1]
  x6: [0, 1]
  x7: [0, 1]
  x31: [0, 1]
  x34: [0, 1]
  x51: [0, 1]
  x56: [0, 1]
  x57: [0, 1]
  x58: [0, 1]
  x59: [0, 1]
  x61: [0, 1]
  x65: [0, 1]
  x67: [0, 1]
  x69: [0, 1]
  x72: [0, 1]
  x91: [0, 1]
  x101: [0, 1]
  x104: [0, 1]
  x106: [0, 1]
  x108: [0, 1]
