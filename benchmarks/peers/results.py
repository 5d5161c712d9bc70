"""The stored results: one JSON line for each (target, tuner, budget, seed)."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .space import Candidate


@dataclass(frozen=True)
class Result:
    target: str
    tuner: str
    version: str
    budget: int
    seed: int
    runs: int
    quality: float
    own_cpu_ms_per_run: float
    peak_memory_mb: int
    winner: Candidate


def store(result: Result, folder: Path) -> None:
    path = folder / result.target / f"{result.tuner}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(asdict(result)) + "\n")


def load(folder: Path) -> list[Result]:
    paths = sorted(folder.glob("*/*.jsonl"))
    return [Result(**json.loads(line)) for path in paths for line in path.read_text().splitlines()]
