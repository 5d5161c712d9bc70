from tuner.problems.equalizer import PARAMETERS, solve
from tuner.problems.command import run_to_end

run_to_end("tuner.problems.equalizer", solve, PARAMETERS)
