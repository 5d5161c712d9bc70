"""The `cluster` section of a scenario."""

import pytest

from tuner.errors import InputError
from tuner.scenario.load import load_scenario

START = "solver: {command: 'echo {x}'}\nparameters: {x: [1]}\ninstances: [a]\ntime_limit: 5m\n"
SIZES = "jobs: 3, cores: 4, memory: 2GB"


def load(project, text):
    return load_scenario(project.write("scenario.yaml", f"{START}cluster: {text}\n"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("somewhere", "cluster: 'somewhere' is not a scheduler's address"),
        ("localhost:99999", "is not a scheduler's address"),
        ("slurm", "a batch system needs a section"),
        ("{jobs: 2}", "exactly one of system and address"),
        ("{address: local, cores: 2}", "cluster.cores: this applies only to a batch system"),
        ("{system: slurm, jobs: 2, cores: 2}", "`memory` is missing"),
        (f"{{system: slrum, {SIZES}}}", "Did you mean 'slurm'?"),
        (f"{{system: pbs, {SIZES}, quue: a}}", "Did you mean 'queue'?"),
        (f"{{system: pbs, {SIZES}, queue: a b}}", "cluster.queue: 'a b' is not a name"),
        (f"{{system: pbs, {SIZES}, walltime: 9m}}", "too soon for their runs"),
        (f"{{system: pbs, {SIZES}, folder: a b}}", "a job script cannot name"),
        (f"{{system: pbs, {SIZES}, disk: 1GB}}", "only to htcondor"),
        (f"{{system: htcondor, {SIZES}, queue: a}}", "htcondor has no such setting"),
        (f"{{system: htcondor, {SIZES}, directives: [a]}}", "name = value"),
        ("{system: sge, jobs: 0, cores: 1, memory: 1GB}", "cluster.jobs: 0 is out of range"),
    ],
)
def test_mistakes_are_placed(project, text, words):
    with pytest.raises(InputError) as caught:
        load(project, text)
    assert "scenario.yaml:5: cluster" in str(caught.value)
    assert words in str(caught.value)


def test_a_batch_system_sets_the_number_of_workers(project):
    scenario = load(project, f"{{System: SLURM, {SIZES}, walltime: '04:00:00'}}")
    assert (scenario.workers, scenario.cluster.batch.walltime) == (12, 4 * 3600)
