"""The validated scenario."""

from dataclasses import dataclass, field
from pathlib import Path

from tuner.methods.specs import GUIDED
from tuner.scenario.cluster import Cluster
from tuner.scenario.instances import Instance
from tuner.scenario.node import Node
from tuner.scenario.solver import TIMES, Solver
from tuner.space.expression import Expression
from tuner.space.space import Space
from tuner.space.values import Candidate, Value


@dataclass(frozen=True)
class Budget:
    runs: int | None = None
    runs_per_candidate: float | None = None
    solver_time_s: float | None = None
    wall_time_s: float | None = None

    def runs_for(self, candidates: int) -> int | None:
        if self.runs_per_candidate is None:
            return self.runs
        return max(int(self.runs_per_candidate * candidates + 1e-9), 1)


@dataclass(frozen=True)
class Limits:
    time_s: float | None = None
    on_wall_clock: bool = False
    grace_s: float | None = None  # None: chosen from the time limit
    memory_bytes: int | None = None


@dataclass(frozen=True)
class Constraint:
    """A bound on the mean of a measure; if `is_relative`, a multiple of the baseline's."""

    text: str
    measure: str
    is_upper: bool
    bound: float
    is_relative: bool


@dataclass(frozen=True)
class Effort:
    """A value that the solver receives, raised as the race narrows."""

    name: str
    values: tuple[Value, ...]

    def at(self, progress: float) -> Value:
        """Each value covers an equal share of the way from 0 to 1."""
        return self.values[min(int(progress * len(self.values) + 1e-9), len(self.values) - 1)]


@dataclass(frozen=True)
class Scenario:
    source: Node  # the whole document
    nodes: dict[str, Node]  # its top-level keys, with the command line's overrides
    folder: Path
    solver: Solver
    space: Space
    instances: list[Instance]
    weights: dict[str, float]
    config: Path | None = None  # the file that `solver` names
    test_instances: list[Instance] = field(default_factory=list)
    baseline: Candidate | None = None
    candidates: list[Candidate] = field(default_factory=list)
    keep: list[Expression] = field(default_factory=list)
    drop: list[Expression] = field(default_factory=list)
    sample: int | None = None
    limits: Limits = Limits()
    budget: Budget = Budget()
    method: str = GUIDED.name
    first_test: int = 5
    confidence: float = 0.95
    block_size: int = 1
    cost_range: float | None = None
    capping: bool = False
    effort: Effort | None = None
    quantile: float | None = None
    best_known: dict[str, float] | None = None
    constraints: list[Constraint] = field(default_factory=list)
    tau: float = 0.95
    p_win: str = "interval"
    specialise: bool = False
    seed: int = 1
    workers: int = 1
    cluster: Cluster | None = None
    shuffle: bool = True
    deterministic: bool = False

    @property
    def name(self) -> str:
        return self.source.file.stem if self.source.file else "scenario"

    @property
    def all_instances(self) -> list[Instance]:
        """The tuning instances, and then the test instances."""
        return self.instances + self.test_instances

    @property
    def timeout_cost(self) -> float | None:
        if self.solver.cost_is_time and self.limits.time_s:
            return self.solver.penalty * self.limits.time_s
        return None

    @property
    def compares_times(self) -> bool:
        """Then runs compare only with those made beside them, as a machine's speed varies."""
        solver = self.solver
        bounded = [rule.measure for rule in self.constraints if rule.is_relative]
        kinds = [solver.measures.get(measure, (measure, ""))[0] for measure in bounded]
        return not solver.table and any(kind in TIMES for kind in (solver.cost[0], *kinds))

    def changes(self, candidate: Candidate) -> Candidate:
        """The values that differ from the baseline's, or from a default where it has none."""
        values = self.space.effective(candidate)
        return {
            p.name: values[p.name]
            for p in self.space.parameters
            if p.name in values and values[p.name] != p.origin
        }

    def left_out(self, candidate: Candidate) -> list[str]:
        """The other changes: what the baseline passes and the candidate leaves to the solver."""
        unknown = self.space.left_to_solver(candidate)
        return [name for name in self.baseline or {} if name in unknown]

    def node(self, key: str) -> Node:
        """Where to point when something about a key is wrong, even if the key is missing."""
        return self.nodes.get(key) or Node(None, self.source.file, self.source.line, key)
