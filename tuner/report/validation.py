"""The result of `tune validate`, for the terminal."""

from rich.table import Table

from tuner.report import advice, formats, verdicts, words
from tuner.report.formats import count
from tuner.report.terminal import COLUMNS, Screen, add_row, make_table
from tuner.results.types import ValidateResult, Validation


def print_validations(screen: Screen, result: ValidateResult) -> None:
    if len(result.validations) == 1 and result.advice and result.advice.use == "winner":
        screen.line((advice.sentence(result.advice, result.validations[0].cost), "bold green"))
    for number, validation in enumerate(result.validations):
        if number:
            screen.line()
        _print_validation(screen, validation)


def _print_validation(screen: Screen, validation: Validation) -> None:
    candidate, style = validation.candidate, "bold green" if validation.accepted else "bold yellow"
    screen.line((verdicts.verdict(validation, candidate.id), style))
    if candidate.id == validation.baseline.id:
        return
    changed = formats.first_few(words.changed(candidate), 2 * COLUMNS)
    screen.line(f"Candidate: {candidate.id}  {changed}".rstrip())
    if size := verdicts.size(validation):
        screen.line((size, "bold"))
    for line in verdicts.subdomain_sizes(validation):
        screen.line(f"  {line}")
    screen.table(_subdomains_table(validation))
    apart = f"{count(validation.runs, 'test run')}, not in the budget."
    screen.line((f"{verdicts.CONSISTENCY} {apart}", "dim"))
    for note in filter(None, [*verdicts.notes(validation), verdicts.advice(validation)]):
        screen.line(note)


def _subdomains_table(validation: Validation) -> Table:
    table = make_table("", "instances", "cost", "baseline", "won", "lost", "gain", "P(win)")
    for subdomain, entry in validation.subdomains.items():
        cells = [
            subdomain,
            str(entry.instances),
            *map(formats.number, verdicts.costs(entry)),
            *map(str, verdicts.won_and_lost(entry)),
            formats.gain(entry.symmetric_improvement),
            formats.percent(verdicts.chance(entry, validation.decided_by)),
        ]
        add_row(table, cells, {"wins": "green", "loses": "red"}.get(entry.verdict, "yellow"))
    return table
