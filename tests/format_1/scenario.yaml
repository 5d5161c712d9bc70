# `stored` holds this race as format 1 wrote it. Every later release must open it: never rewrite it.
solver: {command: "./solve {instance} {x} {seed}", answer: "answer (.*)"}
parameters: {x: [1, 2, 3, 4]}
baseline: {x: 3}
instances: [i1, i2, i3, i4, i5, i6, i7, i8]
test_instances: [t1, t2, t3]
method: f-race
budget: 40
workers: 1
