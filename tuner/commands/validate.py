"""`tune validate`: the winner of a stored race, or any candidates named, against the baseline."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tuner.commands.exports import write_runs
from tuner.commands.folder import RESULT, VALIDATION, default_folder, set_aside, write_json
from tuner.commands.session import Options, Session
from tuner.commands.summary import Result
from tuner.commands.validation import validate
from tuner.engine.phase import PhaseRuns
from tuner.errors import InputError, suggest
from tuner.journal.records import FORMAT, Records
from tuner.scenario.model import Scenario
from tuner.scenario.node import Node
from tuner.scenario.read_space import read_candidate
from tuner.space.candidates import CandidateSet
from tuner.space.values import typed


def run_validation(
    scenario: Scenario, options: Options, names: Sequence[str], race_folder: Path | None
) -> Result:
    """Test runs go into the race's journal, if there is one, so that none is made twice."""
    if (to_beat := scenario.baseline) is None:
        remedy = "Add the settings to beat, or `baseline: {}` for the solver's own defaults."
        raise scenario.node("baseline").error("validation needs a baseline", remedy)
    if not scenario.test_instances:
        remedy = "Add, for example: test_instances: 20%"
        raise scenario.node("test_instances").error("validation needs unseen instances", remedy)
    output = options.folder
    assert output
    race_folder, winner = _find_race(scenario, race_folder, output)
    if not names and not winner:
        remedy = "Run `tune race` first, give its folder with --race, or name a candidate."
        raise InputError("there is no winner to validate", remedy)
    if options.fresh and output != race_folder:
        set_aside(output)
    folder = race_folder or output
    if race_folder and not scenario.node("seed").key.startswith("--"):  # it may have had --seed
        scenario = replace(scenario, seed=_stored_result(race_folder)["seed"])
    with Session(scenario, replace(options, folder=folder, fresh=False)) as session:
        if not session.scenario.test_instances:
            remedy = "Add new ones, or race again with --fresh."
            raise scenario.node("test_instances").error("all were used for tuning", remedy)
        pool = _known_candidates(scenario, session.journal.records)
        baseline = pool.include(to_beat)
        chosen = [_choose(name, pool, scenario) for name in names or [str(winner)]]
        session.begin("validate")
        tuning = PhaseRuns(session.scenario, session.journal, pool)
        done = [v for c in chosen if (v := validate(session, tuning, c, baseline))]
        result = {
            "format": FORMAT,
            "stop_reason": "interrupted" if session.is_interrupted else "instances",
            "winner": done[0]["candidate"] if done else None,
            "validation": done[0] if done else None,
            "validations": done,
            "journal_folder": os.path.relpath(folder, output),
        }
        wrong = _stored_result(folder).get("wrong_answers", ())
        write_runs(
            folder, session.journal.records, [(w["candidate"], w["instance"]) for w in wrong]
        )
        holds_a_race = "survivors" in _stored_result(output)
        write_json(output / (VALIDATION if holds_a_race else RESULT), result)
        return result


def _stored_result(folder: Path) -> Result:
    try:
        return dict(json.loads((folder / RESULT).read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError):
        remedy = "Run the race again to write it anew, or choose another folder."
        raise InputError("this is not a result", remedy, folder / RESULT) from None


def _find_race(
    scenario: Scenario, given: Path | None, output: Path
) -> tuple[Path | None, str | None]:
    usual = [output, *(default_folder(scenario, name) for name in ("race", "brute", "evolve"))]
    for folder in [given] if given else usual:
        if "survivors" in (result := _stored_result(folder)):
            return folder, result["winner"] and result["winner"]["id"]
    if given:
        raise InputError("no race has ended here", "Give a race's output folder.", given)
    return None, None


def _known_candidates(scenario: Scenario, records: Records) -> CandidateSet:
    """Every candidate that has an id: the stored ones, and those of a table or a grid."""
    space = scenario.space
    pool = CandidateSet(space, stored=records.candidates)
    if table := scenario.solver.table:
        for id, candidate in zip(table.ids, table.candidates, strict=True):
            pool.include(candidate, id)
        return pool
    if space.grid is not None:
        pool.add(space.grid)
    for texts in records.candidates.values():
        if space.by_name.keys() >= texts.keys():
            pool.include({name: space.by_name[name].read(text) for name, text in texts.items()})
    return pool


def _choose(name: str, pool: CandidateSet, scenario: Scenario) -> int:
    """`c17`, or `a=1,b=x`."""
    if name in pool.ids:
        return pool.ids.index(name)
    if "=" not in name:
        remedy = f"Give an id or settings such as a=1,b=x. {suggest(name, pool.ids[:3])}"
        raise InputError(f"there is no candidate '{name}'", remedy)
    pairs = [part.partition("=") for part in re.split(r"[,\s]+(?=[^,\s=]+=)", name.strip())]
    node = Node({key: Node(typed(text), key=key) for key, _, text in pairs}, key=name)
    candidate = read_candidate(node, scenario.space)
    if scenario.solver.table and pool.find(candidate) is None:
        raise node.error("the table has no such candidate", "Give its id, such as c0.")
    return pool.include(candidate)
