from tuner.problems.command import run_alone
from tuner.problems.mmas_tsp import PARAMETERS, search

run_alone("tuner.problems.mmas_tsp", search, PARAMETERS)
