"""`tune init`: write a first scenario."""

from pathlib import Path

from tuner.errors import InputError, explained, suggest
from tuner.scenario.presets import FOLDER, presets

_STARTERS = FOLDER / "starters"


def describe_presets() -> dict[str, str]:
    """Each preset's first line says what it is."""
    return {name: path.read_text().split("\n")[0].lstrip("# ") for name, path in presets().items()}


def write_starter(preset: str | None, folder: Path) -> list[Path]:
    """A preset's scenario is its config, followed by its starter: instances, limits and budget."""
    if preset is None:
        files = {"scenario.yaml": _starter("example.yaml"), "anneal.py": _starter("anneal.py")}
    elif (name := preset.lower()) in presets():
        files = {"scenario.yaml": f"{presets()[name].read_text()}\n{_starter(f'{name}.yaml')}"}
    else:
        raise InputError(f"there is no preset '{preset}'", suggest(preset, presets()))
    paths = [folder / name for name in files]
    for path in paths:
        if path.exists():
            raise InputError("this file exists already", "Move it, or choose another --dir.", path)
    with explained("cannot be written to", "Choose another --dir.", folder):
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.write_text(files[path.name])
    return paths


def _starter(name: str) -> str:
    return (_STARTERS / name).read_text()
