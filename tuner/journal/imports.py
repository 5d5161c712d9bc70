"""The modules and packages that Python code imports, found without importing anything."""

import ast
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
lazy from importlib.metadata import distributions

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_OURS = Path(__file__).parents[1]
_OUR_LIBRARIES = {"tuner", "numpy", "numba", "scipy"}


class Imports:
    """Follows the user's own modules. An installed package counts as a whole, by its version."""

    def __init__(self, search_path: Sequence[str]) -> None:
        self.search_path = list(search_path)
        self.files: dict[str, Path] = {}  # by module
        self.versions: dict[str, str] = {}  # by package
        self._seen: set[str | Path] = set()

    def has_read(self, path: Path) -> bool:
        return path in self._seen

    def add_packages_of(self, interpreter: Path) -> None:
        """They may be others than ours."""
        folders = map(str, interpreter.parent.parent.glob("lib/python3*/*-packages"))
        self.search_path += [folder for folder in folders if folder not in self.search_path]

    def add_module(self, module: str) -> None:
        top = module.partition(".")[0]
        if module in self._seen or top in sys.stdlib_module_names or not top:
            return
        self._seen.add(module)
        self.add_module(module.rpartition(".")[0])  # its package runs first
        spec = find_module(module, self.search_path)
        places = (
            [*filter(None, [spec.origin, *(spec.submodule_search_locations or ())])] if spec else []
        )
        if places and _PACKAGE_FOLDERS & set(Path(places[0]).parts) and top != "tuner":
            if module == top:
                self.versions |= _versions(top, Path(places[0]))
        elif spec and spec.origin and spec.has_location:
            path = Path(spec.origin)
            if not path.is_relative_to(_OURS):  # stored races must outlive an upgrade of tune
                self.files[module] = path
            if path.suffix == ".py" and module != "tuner":
                self.add_script(path, spec.parent or "")

    def add_script(self, path: Path, package: str = "") -> None:
        self._seen.add(path)
        for module in imported_by(path, package):
            if not (path.is_relative_to(_OURS) and module.partition(".")[0] in _OUR_LIBRARIES):
                self.add_module(module)


def find_module(module: str, search_path: Sequence[str]) -> ModuleSpec | None:
    """In the given folders, and then where we would find it ourselves."""
    top, *inner = module.split(".")
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(top, search_path)
        if not (spec and spec.origin):  # a mere folder of that name comes last
            spec = find_spec(top) or spec
        for name in inner:
            folders = list(spec.submodule_search_locations or ()) if spec else []
            if found := PathFinder.find_spec(name, folders):
                found.name = f"{spec and spec.name}.{name}"
            spec = found
        return spec
    return None


def python_nodes(path: Path) -> Iterable[ast.AST]:
    """None if it is no Python that we can read: then its first run will say so."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.walk(ast.parse(path.read_bytes()))
    return ()


def imported_by(path: Path, package: str) -> Iterator[str]:
    """Inside functions too. `from a import b` gives `a.b`, which may or may not be a module."""
    for node in python_nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            module = ".".join(filter(None, [*above, node.module]))
            yield from (f"{module}.{alias.name}".lstrip(".") for alias in node.names)


def _versions(module: str, place: Path) -> dict[str, str]:
    """Of the packages that installed a module. Mostly there is one, of the same name."""
    folder = str(next(parent for parent in place.parents if parent.name in _PACKAGE_FOLDERS))
    lists_it = re.compile(rf"^{re.escape(module)}([/.]|$)", re.MULTILINE).search
    owners = list(distributions(name=module, path=[folder])) or [
        package
        for package in distributions(path=[folder])
        if lists_it(package.read_text("RECORD") or package.read_text("top_level.txt") or "")
    ]
    return {package.name: package.version for package in owners}
