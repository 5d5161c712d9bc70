"""An output folder as one page that works offline.

Each section has a template. A module of the same name prepares what takes more than laying out.
"""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tuner.methods.specs import SPECS
from tuner.printable import printable
from tuner.report import advice, changes, formats, verdicts, words
from tuner.report.html.exits import exits
from tuner.report.html.failures import failures
from tuner.report.html.gains import gain_charts
from tuner.report.html.leaders import leaders
from tuner.report.html.parameters import estimate, parameters
from tuner.report.html.profile import profile
from tuner.report.html.repeat import repeat
from tuner.report.html.verdict import verdict
from tuner.results.output import OutputFolder
from tuner.results.stored_race import StoredRace


def render(folder: OutputFolder) -> str:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.globals |= {"words": words, "verdicts": verdicts, "changes": changes}
    templates.globals |= {"formats": formats, "gain_charts": gain_charts}
    templates.globals |= {"advice_words": advice}
    page = templates.get_template("page.html").render(
        folder=folder,
        result=folder.result,
        gains=folder.validations,
        repeat=repeat(folder),
        **verdict(folder),
        **_race_sections(folder),
    )
    return printable(page)


def _race_sections(folder: OutputFolder) -> dict[str, Any]:
    sections = dict.fromkeys(("profile", "leaders", "parameters", "exits", "failures"))
    if not folder.details or not len((race := StoredRace(folder.details, folder.records)).runs):
        return sections
    estimates = None
    if winner := race.result.winner:
        estimates = estimate(race, winner)
        sections |= {"leaders": leaders(race), "parameters": parameters(race, winner, estimates)}
    return sections | {
        "method": SPECS[race.result.method],
        "profile": profile(race),
        "exits": exits(race, estimates),
        "failures": failures(race),
    }
