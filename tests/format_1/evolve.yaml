solver: {command: "./formula {f} {seed}"}
parameters: {f: {formula: [x, y]}}
baseline: {f: x}
instances: [i1, i2, i3, i4, i5, i6, i7, i8]
test_instances: [t1, t2, t3]
budget: 80
workers: 1
