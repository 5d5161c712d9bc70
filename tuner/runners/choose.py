"""Pick the runner that a scenario asks for."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec

from tuner.runners.local import LocalRunner
from tuner.runners.protocol import Runner
from tuner.runners.table import TableRunner
from tuner.scenario.model import Scenario
lazy from tuner.runners.cluster.runner import ClusterRunner


def open_runner(
    scenario: Scenario, on_note: Callable[[str], None], code_files: Iterable[str] = ()
) -> Runner:
    """A cluster's workers must see the same `code_files` as we do."""
    if scenario.solver.table:
        return TableRunner(scenario)
    if scenario.cluster is None:
        return LocalRunner(scenario)
    if not all(map(find_spec, ("distributed", "dask_jobqueue", "cryptography"))):
        remedy = "In tune's source folder, run: pip install '.[cluster]'"
        raise scenario.cluster.node.error("Dask is not installed", remedy)
    return ClusterRunner(scenario, scenario.cluster, on_note, code_files)
