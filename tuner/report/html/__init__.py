"""`tune report`: an output folder as one page that works offline.

Each module prepares one section, and the template of the same name lays it out.
"""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tuner.errors import InputError
from tuner.report import words
from tuner.report.html import formats
from tuner.report.html.exits import exits
from tuner.report.html.failures import failures
from tuner.report.html.folder import Folder, read_folder
from tuner.report.html.gains import gains
from tuner.report.html.leaders import leaders
from tuner.report.html.parameters import estimate, parameters
from tuner.report.html.profile import profile
from tuner.report.html.repeat import repeat
from tuner.report.html.runs import tuning_runs
from tuner.report.html.verdict import verdict

FILE_NAME = "report.html"


def write_report(folder: Path, output: Path | None = None) -> Path:
    path = output or folder / FILE_NAME
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("the report is one HTML file", "Give a name that ends in .html.", path)
    page = render(read_folder(folder))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        remedy = "Choose another place with --output."
        raise InputError(f"cannot be written ({error.strerror})", remedy, path) from None
    return path


def render(folder: Folder) -> str:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.globals |= {"words": words, "formats": formats}
    page = templates.get_template("page.html").render(
        folder=folder,
        result=folder.result,
        verdict=verdict(folder),
        gains=[gains(validation) for validation in folder.validations],
        repeat=repeat(folder),
        **_race_sections(folder),
    )
    return words.printable(page)


def _race_sections(folder: Folder) -> dict[str, Any]:
    runs = tuning_runs(folder)
    if runs is None:
        return dict.fromkeys(("profile", "leaders", "parameters", "exits", "failures"))
    sections = dict.fromkeys(("leaders", "parameters"))
    estimates = None
    if folder.result["winner"]:
        estimates = estimate(folder, runs)
        sections = {"leaders": leaders(folder, runs), "parameters": parameters(folder, estimates)}
    return sections | {
        "profile": profile(folder, runs),
        "exits": exits(folder, runs, estimates),
        "failures": failures(folder),
    }
