# Which of 210 inputs should a lazy learner see? The sub-samples grow as the race goes on.
solver:
  python: tuner.problems.lazy:solve
instances: [friedman-210-1] # one data set; each step's seed draws another sub-sample of it
effort: {samples: [500, 1000, 2000]}
budget: 600
# A Gram-Schmidt screen of the data chose these 20: python -m tuner.problems.lazy friedman-210-1
parameters:
  x9: [0, 1]
  x18: [0, 1]
  x20: [0, 1]
  x21: [0, 1]
  x27: [0, 1]
  x44: [0, 1]
  x51: [0, 1]
  x72: [0, 1]
  x73: [0, 1]
  x81: [0, 1]
  x82: [0, 1]
  x92: [0, 1]
  x95: [0, 1]
  x108: [0, 1]
  x132: [0, 1]
  x147: [0, 1]
  x150: [0, 1]
  x161: [0, 1]
  x168: [0, 1]
  x194: [0, 1]
