solver: {command: "./solve {instance} {x} {seed}"}
parameters: {x: {range: [1, 50], integer: true}}
baseline: {x: 3}
instances: [i1, i2, i3, i4, i5, i6, i7, i8]
test_instances: [t1, t2, t3]
budget: 40
workers: 1
