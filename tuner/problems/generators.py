"""Random instance files: the classes of Birattari's thesis (5.1.1, 5.1.2), and of Wah et al."""

import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tuner.problems.limits import MAX_BRANCHED, MAX_CITIES, MAX_FACILITIES, MAX_TAPS
from tuner.problems.wah_instances import CHANNEL_ECHOES, channel_text, graph_text, knapsack_text

QAP_SQUARE_SIDE = 300
TSP_SQUARE_SIDE = 10_000
MIN_SIZE = 3


def _qap_text(
    rng: np.random.Generator, size: int, sparsity: tuple[float, float], scale: float, power: float
) -> str:
    """Euclidean distances, then flows by the thesis' figure 5.2 (scale is its A, power its B)."""
    x, y = rng.uniform(0, QAP_SQUARE_SIDE, (2, size))
    distances = np.hypot(x[:, None] - x, y[:, None] - y)
    flows = np.maximum(1, (scale * rng.random((size, size))) ** power)
    flows[rng.random((size, size)) < rng.uniform(*sparsity)] = 0
    np.fill_diagonal(flows, 0)
    return f"{size}\n\n{_rounded_rows(distances)}\n\n{_rounded_rows(flows)}\n"


def _tsp_text(rng: np.random.Generator, size: int) -> str:
    cities = rng.integers(0, TSP_SQUARE_SIDE, (size, 2), endpoint=True)
    rows = _rounded_rows(np.column_stack([np.arange(1, size + 1), cities]))
    return (
        f"NAME : uniform{size}\nTYPE : TSP\nDIMENSION : {size}\nEDGE_WEIGHT_TYPE : EUC_2D\n"
        f"NODE_COORD_SECTION\n{rows}\nEOF\n"
    )


def _rounded_rows(matrix: np.ndarray) -> str:
    return "\n".join(" ".join(map(str, row)) for row in np.rint(matrix).astype(int).tolist())


@dataclass(frozen=True)
class InstanceClass:
    name: str
    suffix: str
    thesis_sizes: tuple[int, int]
    max_size: int
    text: Callable[[np.random.Generator, int], str]


def _qap_class(
    name: str, sparsity: tuple[float, float], scale: float, power: float
) -> InstanceClass:
    text = partial(_qap_text, sparsity=sparsity, scale=scale, power=power)
    return InstanceClass(name, ".dat", (65, 74), MAX_FACILITIES, text)


_C1 = _qap_class("qap-c1", sparsity=(0.0, 0.08), scale=100, power=1)
_C2 = _qap_class("qap-c2", sparsity=(0.63, 0.71), scale=10, power=2.5)
_WAH_CLASSES = [
    *(
        InstanceClass(f"graph-{percent}", ".col", (30, 40), MAX_BRANCHED, text)
        for percent in (10, 15, 20, 30, 50)
        for text in [partial(graph_text, connectivity=percent / 100)]
    ),
    *(
        InstanceClass(name, ".txt", (30, 60), MAX_BRANCHED, partial(knapsack_text, spread=spread))
        for name, spread in {"knapsack": None, "knapsack-correlated": 100}.items()
    ),
    *(
        InstanceClass(f"channel-{name}", ".txt", (4, 4), MAX_TAPS, partial(channel_text, echoes=e))
        for name, e in CHANNEL_ECHOES.items()
    ),
]

# The instances of a kind take turns among its classes.
GENERATORS: dict[str, tuple[InstanceClass, ...]] = {
    "qap": (_C1, _C2),
    "qap-c1": (_C1,),
    "qap-c2": (_C2,),
    "tsp": (InstanceClass("tsp", ".tsp", (300, 500), MAX_CITIES, _tsp_text),),
    **{each.name: (each,) for each in _WAH_CLASSES},
}


def generate(
    kind: str, count: int, folder: Path, seed: int, sizes: tuple[int, int] | None = None
) -> list[Path]:
    """Write `count` instances into `folder`. A larger count extends a smaller one.

    `sizes` replaces the thesis' smallest and largest size. Raises ValueError for a bad argument,
    and FileExistsError rather than overwrite a file that holds something else.
    """
    _check_request(kind, seed, sizes)
    classes = GENERATORS[kind]
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index in range(count):
        instance_class, number = classes[index % len(classes)], index // len(classes) + 1
        rng = np.random.default_rng([zlib.crc32(instance_class.name.encode()), number, seed])
        size = int(rng.integers(*(sizes or instance_class.thesis_sizes), endpoint=True))
        path = folder / f"{instance_class.name}-{number:04d}{instance_class.suffix}"
        _write_once(path, instance_class.text(rng, size).encode())
        paths.append(path)
    return paths


def _check_request(kind: str, seed: int, sizes: tuple[int, int] | None) -> None:
    if kind not in GENERATORS:
        raise ValueError(f"there is no generator {kind!r}; use one of {', '.join(GENERATORS)}")
    if seed < 0:
        raise ValueError(f"the seed is {seed}; use 0 or more")
    max_size = GENERATORS[kind][0].max_size
    if sizes is not None and not MIN_SIZE <= sizes[0] <= sizes[1] <= max_size:
        raise ValueError(
            f"sizes is {list(sizes)}; use [low, high] with {MIN_SIZE} <= low <= high <= {max_size}"
        )


def _write_once(path: Path, content: bytes) -> None:
    if path.exists():
        if path.read_bytes() != content:
            raise FileExistsError(
                f"{path} already holds a different instance; remove it or use another folder"
            )
        return
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
