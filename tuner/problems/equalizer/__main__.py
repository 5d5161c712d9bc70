from tuner.problems.command import run_to_end
from tuner.problems.equalizer import PARAMETERS, solve

run_to_end("tuner.problems.equalizer", solve, PARAMETERS)
