"""Run alone, it assesses one subset of inputs, or prints a scenario's `parameters`."""

import argparse

from tuner.problems.lazy import SAMPLES, data_set, input_name, shortlist, solve

parser = argparse.ArgumentParser(prog="python -m tuner.problems.lazy", allow_abbrev=False)
parser.add_argument("data", help="a data set, like friedman-110-1")
parser.add_argument("inputs", nargs="*", help="like x3 x7; with none, print a shortlist to race")
parser.add_argument("--samples", default=SAMPLES.default, help=SAMPLES.meaning)
parser.add_argument("--seed", type=int, default=1, help="default: 1")
given = parser.parse_args()
try:
    if given.inputs:
        params = dict.fromkeys(given.inputs, 1) | {"samples": given.samples}
        print(solve(params, given.data, given.seed, None))
    else:
        switches = [f"  {input_name(each)}: [0, 1]" for each in shortlist(data_set(given.data))]
        print("parameters:", *switches, sep="\n")
except ValueError as error:
    parser.exit(2, f"error: {error}\n")
