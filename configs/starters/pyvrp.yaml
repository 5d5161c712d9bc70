# Put your .vrp files in a folder named instances, beside this file.
instances: instances/*.vrp
test_instances: 25%           # held out, to tell whether the winner really beats the baseline

time_limit: 10s               # every run takes this long; tune at the limit that you will use
budget: 1000                  # runs; or a time, such as {wall_time: 2h}
