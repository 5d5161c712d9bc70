"""The solver descriptions in `configs/`, which a wheel carries inside the package."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
lazy from importlib.metadata import PackageNotFoundError, version  # slow to import

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

# A preset's Python package, and the last release that each of its files in `earlier/` is for.
_EARLIER = {"highs": ("highspy", [(1, 10)]), "pyvrp": ("pyvrp", [(0, 11), (0, 12)])}
_PROBE_TIMEOUT_S = 10


class _Presets(Mapping[str, Path]):
    """Looks at a solver only when its own preset is asked for."""

    def __init__(self) -> None:
        self._newest = {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))}

    def __getitem__(self, name: str) -> Path:
        release = _earlier_release(name)
        return FOLDER / "earlier" / f"{name}-{release}.yaml" if release else self._newest[name]

    def __contains__(self, name: object) -> bool:
        return name in self._newest

    def __iter__(self) -> Iterator[str]:
        return iter(self._newest)

    def __len__(self) -> int:
        return len(self._newest)


def presets() -> Mapping[str, Path]:
    """Each preset's file for the installed version of its solver, whose options may be fewer."""
    return _Presets()


def _earlier_release(name: str) -> str | None:
    if name == "cadical":
        return "1.0" if _cadical_refuses("--target=1") else None
    if name in _EARLIER:
        package, releases = _EARLIER[name]
        with suppress(PackageNotFoundError):
            installed = tuple(map(int, re.findall(r"\d+", version(package))[:2]))
            return next((f"{a}.{b}" for a, b in releases if installed <= (a, b)), None)
    return None


def _cadical_refuses(option: str) -> bool:
    """Its version cannot tell: Debian's 1.5.3, for one, calls itself sc2021."""
    program = shutil.which("cadical") or shutil.which("cadical", path=Path(sys.executable).parent)
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [program or "cadical", option],
            input=b"p cnf 0 0\n",
            capture_output=True,
            timeout=_PROBE_TIMEOUT_S,
        )
        return done.returncode == 1
    return False
