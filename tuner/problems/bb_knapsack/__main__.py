from tuner.problems.bb_knapsack import PARAMETERS, solve
from tuner.problems.command import run_to_end

run_to_end("tuner.problems.bb_knapsack", solve, PARAMETERS)
