"""The stored results: one JSON line for each (target, tuner, budget, seed)."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .space import Candidate


@dataclass(frozen=True)
class Result:
    target: str
    kind: str
    tuner: str
    version: str
    budget: int  # in runs; in time limits for the races on a budget of time
    seed: int
    runs: int
    quality: float
    own_cpu_ms_per_run: float
    peak_memory_mb: int
    winner: Candidate
    changes: int | None = None
    cost_ratio: float | None = None  # the winner's true cost over the defaults'
    advice: str | None = None

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.target, self.tuner, self.budget, self.seed

    def line(self) -> str:
        facts = {"runs": self.runs, "changes": self.changes, "advice": self.advice}
        known = ", ".join(f"{name} {value}" for name, value in facts.items() if value is not None)
        return "{} {} budget {} seed {}: {} ({})".format(*self.key, self.quality, known)


def path_of(folder: Path, target: str, tuner: str) -> Path:
    return folder / target / f"{tuner}.jsonl"


def store(result: Result, folder: Path) -> None:
    path = path_of(folder, result.target, result.tuner)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(asdict(result)) + "\n")


def load(folder: Path) -> list[Result]:
    paths = sorted(folder.glob("*/*.jsonl"))
    rows = (Result(**json.loads(line)) for path in paths for line in path.read_text().splitlines())
    # A search that was interrupted and started again has stored its first half twice.
    return list({result.key: result for result in rows}.values())
