solver: {command: "./solve {instance} {x} {seed}"}
parameters: {x: [1, 2, 3]}
baseline: {x: 3}
instances: {subdomains: {a: [a1, a2, a3, a4, a5, a6], b: [b1, b2, b3, b4, b5, b6]}}
test_instances: 34%
specialise: true
method: t-race
budget: 60
workers: 1
