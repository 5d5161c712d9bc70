"""`tune validate`: the winner of a stored race, or any candidates named, against the baseline."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tuner.commands.advice import advise_on_tests
from tuner.commands.session import Options, Session
from tuner.commands.validation import validate
from tuner.engine.phase import Phase, PhaseRuns
from tuner.errors import InputError, suggest
from tuner.journal.records import FILE_NAME, TUNING, Records
from tuner.methods.specs import SPECS
from tuner.results.exports import validation_path, write_runs
from tuner.results.folder import RESULT, default_folder, set_aside, write_json
from tuner.results.stored import read_journal, read_result, read_typed
from tuner.results.types import RESULT_FORMAT, RaceResult, ValidateResult, as_json
from tuner.scenario.model import Scenario
from tuner.scenario.node import Node
from tuner.scenario.read_space import read_candidate
from tuner.space.candidates import CandidateSet
from tuner.space.values import typed


def run_validation(
    scenario: Scenario, options: Options, names: Sequence[str], race_folder: Path | None
) -> ValidateResult:
    """Test runs go into the race's journal, if there is one, so that none is made twice."""
    if (to_beat := scenario.baseline) is None:
        remedy = "Add the settings to beat, or `baseline: {}` for the solver's own defaults."
        raise scenario.node("baseline").error("validation needs a baseline", remedy)
    if not scenario.test_instances:
        remedy = "Add, for example: test_instances: 20%"
        raise scenario.node("test_instances").error("validation needs unseen instances", remedy)
    output = options.folder
    assert output
    race_folder, race = _find_race(scenario, race_folder, output)
    names = names or ([race.winner.id] if race and race.winner else [])
    if not names:
        remedy = "Run `tune race` first, give its folder with --race, or name a candidate."
        raise InputError("there is no winner to validate", remedy)
    if race_folder and race_folder.resolve() == output.resolve():
        output = race_folder
    _refuse_foreign_result(output)
    if options.fresh and output != race_folder:
        set_aside(output)
    folder = race_folder or output
    if race and not scenario.node("seed").key.startswith("--"):  # it may have had --seed
        scenario = replace(scenario, seed=race.seed)
    with Session(scenario, replace(options, folder=folder, fresh=False)) as session:
        if not session.scenario.test_instances:
            remedy = "Add new ones, or race again with --fresh."
            raise scenario.node("test_instances").error("all were used for tuning", remedy)
        records = session.journal.records
        known = _known_candidates(scenario, records)
        baseline = known.include(to_beat)
        chosen = [_choose(name, known, scenario) for name in names]
        session.begin("validate")
        phase = Phase(TUNING, scenario.instances, one_pass=scenario.deterministic)
        tuning = PhaseRuns(session.scenario, session.journal, known, phase)
        done = [v for c in chosen if (v := validate(session, tuning, c, baseline, among=chosen))]
        result = ValidateResult(
            format=RESULT_FORMAT,
            stop_reason="interrupted" if session.is_interrupted else "instances",
            winner=done[0].candidate if done else None,
            validation=done[0] if done else None,
            validations=done,
            journal_folder=os.path.relpath(folder, output),
            advice=advise_on_tests(tuning, chosen[0], done[0]) if done else None,
        )
        content, place = as_json(result), os.path.relpath(output, folder)
        session.journal.append({"validate": content, "output": place})
        write_runs(folder, records, race.wrong_answers if race else [])
        output_records = records if output == folder else read_journal(output)
        write_json(validation_path(output, output_records), content)
        return result


def _refuse_foreign_result(output: Path) -> None:
    """A folder that holds only a validation has no journal by which to know its files as ours."""
    if not (output / FILE_NAME).exists():
        try:
            read_typed(output / RESULT, ValidateResult)
        except InputError:
            problem = f"this folder already holds a {RESULT} that would be overwritten"
            raise InputError(problem, "Move it, or choose another --output.", output) from None


def _find_race(
    scenario: Scenario, given: Path | None, output: Path
) -> tuple[Path | None, RaceResult | None]:
    commands = dict.fromkeys(spec.command for spec in SPECS.values())
    usual = [output, *(default_folder(scenario, command) for command in commands)]
    for folder in [given] if given else usual:
        if (folder / FILE_NAME).is_file() and isinstance(result := read_result(folder), RaceResult):
            return folder, result
    if given:
        raise InputError("no race has ended here", "Give a race's output folder.", given)
    return None, None


def _known_candidates(scenario: Scenario, records: Records) -> CandidateSet:
    """Every candidate that has an id: the stored ones, and those of a table or a grid."""
    if table := scenario.solver.table:
        return table.candidate_set
    space = scenario.space
    known = CandidateSet(space, stored=records.candidates)
    if space.grid is not None:
        known.add(space.grid)
    for texts in records.candidates.values():
        if space.by_name.keys() >= texts.keys():
            known.include({name: space.by_name[name].read(text) for name, text in texts.items()})
    return known


def _choose(name: str, known: CandidateSet, scenario: Scenario) -> int:
    """`c17`, or `a=1,b=x`."""
    if name in known.numbers_by_id:
        return known.numbers_by_id[name]
    if "=" not in name:
        remedy = f"Give an id or settings such as a=1,b=x. {suggest(name, known.ids[:3])}"
        raise InputError(f"there is no candidate '{name}'", remedy)
    pairs = [part.partition("=") for part in re.split(r"[,\s]+(?=[^,\s=]+=)", name.strip())]
    node = Node({key: Node(typed(text), key=key) for key, _, text in pairs}, key=name)
    candidate = read_candidate(node, scenario.space)
    if scenario.solver.table and known.find(candidate) is None:
        raise node.error("the table has no such candidate", "Give its id, such as c0.")
    return known.include(candidate)
