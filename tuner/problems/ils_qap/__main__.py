from tuner.problems.command import run_alone
from tuner.problems.ils_qap import PARAMETERS, search

run_alone("tuner.problems.ils_qap", search, PARAMETERS)
