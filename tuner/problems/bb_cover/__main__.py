from tuner.problems.bb_cover import PARAMETERS, solve
from tuner.problems.command import run_to_end

run_to_end("tuner.problems.bb_cover", solve, PARAMETERS)
