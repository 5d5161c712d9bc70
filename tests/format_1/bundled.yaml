solver: {python: "tuner.problems.ils_qap:solve", options: {work: 20}}
parameters: {strength: [1, 2]}
instances: [qap.dat]
method: f-race
budget: 10
workers: 1
