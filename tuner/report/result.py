"""The result of a race, for the terminal. It opens with the advice, and fits one screen."""

import io
from pathlib import Path

from tuner.report import advice as advice_words
from tuner.report import verdicts, words
from tuner.report.formats import count, shortened
from tuner.report.survivors import survivors_table
from tuner.report.terminal import COLUMNS, Line, Screen, rows_of
from tuner.results.types import Advice, FailedRun, FormulaHistory, RaceResult

_ROWS = 23  # of 24, so that the shell's prompt has one too
_MOST_SURVIVORS, _FEWEST_SURVIVORS = 5, 2
_AROUND_SURVIVORS = 3  # rows: a blank one, the table's head and its legend
_BARRED_SHOWN = 3
_LONGEST_FLAGS, _LONGEST_COMMAND, _LONGEST_NOTE = 6 * COLUMNS - 20, 3 * COLUMNS - 2, 3 * COLUMNS
_STYLES = {"winner": "bold green", "baseline": "bold", "undecided": "bold yellow"}
_BLANK: Line = ("", "")


def result_text(result: RaceResult) -> str:
    text = io.StringIO()
    print_result(Screen(text), result, None)
    return text.getvalue().strip()


def print_result(screen: Screen, result: RaceResult, folder: Path | None) -> None:
    """The advice and the winner always have room. Then come the notes, and last the survivors."""
    assert result.advice
    head = [*_advice(result, result.advice), _BLANK, *_winner(result, result.advice)]
    foot = [_BLANK, *_summary(result, folder)]
    notes, room = _notes(result, folder), _ROWS - rows_of([*head, *foot])
    if result.winner:  # else the notes say why there is none
        notes = _within(room, notes)
    command = _command(result)
    if rows_of([*command, *notes]) > room:
        command = []
    screen.lines([*head, *command, *notes])
    room -= rows_of([*command, *notes]) + _AROUND_SURVIVORS
    shown = result.survivors[: min(max(room, 0), _MOST_SURVIVORS)]
    if len(shown) >= _FEWEST_SURVIVORS:
        screen.line()
        screen.table(survivors_table(shown, screen.width))
        screen.line((_legend(result, len(shown)), "dim"))
    screen.lines(foot)


def _advice(result: RaceResult, advice: Advice) -> list[Line]:
    style = _STYLES[advice.use] if result.winner else "bold red"
    lines = [(advice_words.sentence(advice, result.cost), style)]
    grounds = [advice_words.grounds(advice, result.cost)]
    if validation := result.validation:
        name = validation.candidate.id if result.evolution else "The winner"
        if validation.candidate.id != validation.baseline.id:
            grounds.insert(0, verdicts.verdict(validation, name))
    if text := " ".join(filter(None, grounds)):
        lines.append((shortened(text, 4 * COLUMNS), ""))
    return lines


def _winner(result: RaceResult, advice: Advice) -> list[Line]:
    if not (winner := result.winner):
        return []
    title = f"{'Leader so far' if result.is_unfinished else 'Winner'}: {winner.id}"
    if winner.is_baseline:
        title += " (the baseline)"
    elif not advice_words.names_the_flags(advice):
        title += f"  {advice_words.flags(advice, _LONGEST_FLAGS - len(title))}"
    cost = words.own_cost(winner, result.cost)
    return [(title.rstrip(), "bold"), *([(f"  {cost}", "dim")] if cost else [])]


def _command(result: RaceResult) -> list[Line]:
    """A part of one would be of no use."""
    is_short = result.command and len(result.command) <= _LONGEST_COMMAND
    return [(f"  {result.command}", "cyan")] if is_short else []


def _legend(result: RaceResult, shown: int) -> str:
    more = f"{shown} of " * (shown < len(result.survivors))
    survivors = count(len(result.survivors), "survivor")
    return f"{more}{survivors}. `behind` compares only the steps shared with the first."


def _summary(result: RaceResult, folder: Path | None) -> list[Line]:
    runs = f"{count(result.runs, 'run')} of {count(result.candidates, 'candidate')}"
    lead = "So far:" if result.stop_reason == "running" else "Stopped because"
    text = f"{result.method}: {runs} on {count(result.instances_seen, 'instance')}. "
    text += f"{lead} {words.STOP_REASONS[result.stop_reason]}."
    if result.stop_reason != "budget":
        text += f" Budget left: {words.budget_left(result)}."
    whole = f"{folder / 'result.json'}; `tune report` makes a page" if folder else "`result.data`"
    return [(text, "dim"), (f"All of it is in {whole}.", "dim")]


def _within(room: int, notes: list[Line]) -> list[Line]:
    notes = [(shortened(text, _LONGEST_NOTE), style) for text, style in notes]
    if rows_of(notes) <= room:
        return notes
    kept = max((n for n in range(len(notes)) if rows_of(notes[:n]) < room), default=0)
    return [*notes[:kept], (f"The report has {count(len(notes) - kept, 'more note')}.", "yellow")]


def _notes(result: RaceResult, folder: Path | None) -> list[Line]:
    """The weightiest first."""
    warnings, facts = words.caveats(result), []
    if (validation := result.validation) and validation.candidate.id != validation.baseline.id:
        is_ruled_out = result.advice and result.advice.ruled_out
        facts = [verdicts.advice(validation)] * (not is_ruled_out)
        facts += [*verdicts.subdomain_sizes(validation), *verdicts.notes(validation)]
    if (learning := result.evolution) and (result.winner or learning.best):
        warnings += words.learning_notes(result, learning)
        facts += _learning(learning)
    if result.winner and result.specialists:
        facts += [
            words.specialist(name, entry, result.winner.id, result.cost)
            for name, entry in result.specialists.items()
        ]
    lines = [(text, "yellow") for text in warnings] + [(text, "") for text in facts if text]
    return lines + _failures(result, folder)


def _learning(learning: FormulaHistory) -> list[str]:
    lines = [
        f"{count(len(learning.generations), 'generation')}; "
        f"{count(learning.duplicates, 'duplicate')} skipped; tau reached {learning.tau:.3g}."
    ]
    if best := learning.best:
        lines.append(f"Best in learning: {best.id}  {words.settings(best)}")
    return lines


def _failures(result: RaceResult, folder: Path | None) -> list[Line]:
    failures, lines = result.failures, []
    if kinds := [f"{text} ({share:.1%})" for text, share in words.failure_kinds(failures)]:
        lines.append(("Runs: " + ", ".join(kinds) + ".", "yellow"))
    if first := result.first_failure:
        lines.append((f"The first failed because {first.reason}:", ""))
        lines.append((f"  {first.command or ''}", "cyan"))
        if first.output is not None:
            lines.append((first.output.rstrip() or "It printed nothing.", ""))
        return lines
    for pattern in failures.patterns:
        rate = f"{pattern.failed} of {pattern.runs} runs failed"
        lines.append((f"With {' and '.join(pattern.settings)}, {rate}.", ""))
        lines += _example(pattern.example, folder)
    if failures.broken_instances or (failures.example and not failures.patterns):
        lines.append((words.failures_without_pattern(failures), ""))
    if failures.example and not failures.patterns:
        lines += _example(failures.example, folder)
    return lines + [(text, "yellow") for text in words.barred(result, _BARRED_SHOWN)]


def _example(example: FailedRun, folder: Path | None) -> list[Line]:
    log = f" (output in {folder / example.log})" if folder and example.log else ""
    lines = [(f"  {example.candidate} on {example.instance}: {example.reason}{log}", "")]
    if example.command and len(example.command) <= _LONGEST_COMMAND:
        lines.append((f"  {example.command}", "cyan"))
    return lines
