solver: {command: "./solve {instance} {x} {seed}"}
parameters: {x: [1, 2, 4]}
instances: [i1, i2, i3, i4, i5, i6, i7, i8]
budget: 26
workers: 1
