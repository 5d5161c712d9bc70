"""Does F-Race keep exactly the candidates that irace keeps?

    python benchmarks/irace_agreement.py RSCRIPT

Both race random cost matrices, half of them full of ties, for as long as three candidates live.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.scenario.table import Table
from tuner.space.space import Space
from tuner.study.replay import replay

RACES = 100
STEPS = 25

# Writes, for each candidate, on how many instances irace ran it.
IRACE = """
for (file in commandArgs(TRUE)) {
  costs <- as.matrix(read.csv(file, header = FALSE))
  ids <- as.character(seq_len(ncol(costs)))
  scenario <- list(
    parameters = irace::parametersNew(irace::param_cat("x", ids), irace::param_cat("fixed", "a")),
    initConfigurations = data.frame(x = ids, fixed = "a"), instances = seq_len(nrow(costs)),
    targetRunner = function(experiment, scenario)
      list(cost = costs[experiment$instance, as.integer(experiment$configuration$x)]),
    nbConfigurations = length(ids), nbIterations = 1, elitist = 0, minNbSurvival = 2,
    sampleInstances = 0, deterministic = 1, maxExperiments = length(costs), postselection = 0,
    logFile = paste0(file, ".Rdata"), quiet = TRUE)
  irace::irace(scenario)
  runs <- irace::read_logfile(scenario$logFile)$experiments
  cat(colSums(!is.na(runs))[ids], file = paste0(file, ".runs"))
}
"""


def runs_in_our_race(costs: np.ndarray) -> list[int]:
    ids = [str(column) for column in range(costs.shape[1])]
    field = Table([], ids, [{} for _ in ids], costs, Space([])).candidate_set
    runs = np.zeros(len(ids), dtype=int)
    alive = np.arange(len(ids))
    for steps in range(1, len(costs) + 1):
        runs[alive] = steps
        setup = Setup(field, steps, costs.size)
        method = SPECS["f-race"].create(setup)
        replay(method, setup, costs, np.arange(steps))
        if len(alive := method.standing().survivors) < 3:
            break
    return runs.tolist()


def main(rscript: str) -> None:
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        matrices = {}
        for race in range(RACES):
            costs = rng.normal(rng.normal(0, 0.5, width := rng.integers(4, 30)), 1, (STEPS, width))
            matrices[f"{folder}/{race}.csv"] = costs.round(4 * (race % 2))
        for path, costs in matrices.items():
            np.savetxt(path, costs, "%.4f", ",")
        Path(folder, "race.R").write_text(IRACE)
        subprocess.run([rscript, f"{folder}/race.R", *matrices], check=True)
        same = sum(
            runs_in_our_race(costs) == np.loadtxt(f"{path}.runs").tolist()
            for path, costs in matrices.items()
        )
    print(f"In {same} of {RACES} races, every candidate left at the same step as in irace.")


if __name__ == "__main__":
    main(sys.argv[1])
