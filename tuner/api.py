"""The Python API: run a scenario, tune a function, or ask and tell."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, SupportsFloat

from threadpoolctl import ThreadpoolController

from tuner.clock import race_clock
from tuner.commands.conclusion import Conclusion
from tuner.commands.plan import make_plan
from tuner.commands.race import run_race
from tuner.commands.session import Options, Session
from tuner.commands.summary import summarise
from tuner.engine.evaluation import Evaluation
from tuner.engine.live import LiveRace
from tuner.errors import InputError, TuneError, suggest
from tuner.results.folder import default_folder
from tuner.results.types import RaceDetails, RaceResult, as_json
from tuner.runners import messages
from tuner.runners.manual import ManualRunner
from tuner.runners.outcome import MAX_MAGNITUDE
from tuner.scenario import solver as solvers
from tuner.scenario.load import KEYS, build_scenario, load_scenario
from tuner.scenario.model import Scenario
from tuner.scenario.node import python_node
from tuner.space.values import Value, as_python
lazy from tuner.report.result import result_text  # loads rich, which most programs do without

PathLike = str | os.PathLike[str]
Instances = Iterable[Any] | Mapping[str, Any] | PathLike
_NEEDS_A_RUNNER = ("test_instances", "specialise", "cluster", "memory_limit", "constraints")


@dataclass(frozen=True)
class Candidate:
    """A survivor of a race."""

    id: str
    parameters: dict[str, Any]
    mean_cost: float | None  # on the tuning instances, so optimistic
    runs: int
    chance_best: float | None = None
    changes: dict[str, Any] = field(default_factory=dict)  # from the baseline


class Advice(dict[str, Any]):
    """The `advice` of result.json. Its keys are also attributes: `advice.use`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True)
class Result:
    """A race's result. `print` shows it as the command does."""

    advice: Advice = field(repr=False)
    winner: Candidate
    survivors: list[Candidate] = field(repr=False)
    runs: int
    stop_reason: str
    validation: dict[str, Any] | None = field(repr=False)
    data: dict[str, Any] = field(repr=False)  # all of result.json
    _facts: RaceResult = field(repr=False, compare=False)

    def __str__(self) -> str:
        return result_text(self._facts)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended the race. `result` is the standing, if there was a leader yet."""

    def __init__(self, result: Result | None) -> None:
        super().__init__()
        self.result = result


class _StrayRun(InputError, ValueError):
    """A mistake like any other, which is also Python's usual error for a wrong argument."""


@dataclass(frozen=True)
class Run:
    """A run for the caller to make."""

    parameters: dict[str, Any]
    instance: str
    seed: int
    candidate: str
    _ticket: int = field(repr=False)
    _asked_at: float = field(repr=False)


def run(
    scenario: PathLike | Mapping[str, Any],
    *,
    output: PathLike | None = None,
    fresh: bool = False,
    **overrides: Any,
) -> Result:
    """Race a scenario, given as a file or as the same keys in a dict, as `tune race` does.

    A file's runs go to the command's default folder, and a dict's stay in memory, unless there is
    an `output`. Other keywords override the scenario's keys. Raises TuneError without a winner.
    """
    folder = Path(output) if output else None
    if isinstance(scenario, Mapping):
        loaded = _scenario({**scenario, **overrides})
    else:
        loaded = load_scenario(Path(scenario), python_node(overrides).section(KEYS))
        folder = folder or default_folder(loaded, "race")
    facts = run_race(loaded, Options(folder, fresh))
    if facts.stop_reason == "interrupted":
        print(result_text(facts), file=sys.stderr)
        raise Interrupted(_result(facts) if facts.winner else None)
    return _result(facts)


def tune(
    function: Callable[[dict[str, Any], str, int, float | None], Any],
    parameters: Mapping[str, Any],
    instances: Instances = ("default",),
    *,
    budget: int | str | Mapping[str, Any],
    output: PathLike | None = None,
    fresh: bool = False,
    **settings: Any,
) -> Result:
    """Minimise `function(params, instance, seed, time_limit)`, in worker processes.

    Other keywords are keys of a scenario or of its `solver`, such as `baseline` or `maximize`.
    """
    document = _document(function, parameters, instances, budget, settings)
    return run(document, output=output, fresh=fresh)


class Race:
    """Ask for runs, make them in your own way, and tell their costs. Takes what `tune` takes.

    `workers` (default 1) is how many runs may be asked for and not yet told.
    """

    def __init__(
        self,
        parameters: Mapping[str, Any],
        instances: Instances = ("default",),
        *,
        budget: int | str | Mapping[str, Any],
        output: PathLike | None = None,
        fresh: bool = False,
        **settings: Any,
    ) -> None:
        for key in _NEEDS_A_RUNNER:
            if settings.get(key):
                raise InputError(f"{key} does not apply to ask and tell", "Use tuner.tune.")
        settings = {"workers": 1, "capping": False} | settings
        # A scenario needs a solver. This one is never called, but journals hold its name.
        scenario = _scenario(_document(Race.tell, parameters, instances, budget, settings))
        self._runner = ManualRunner(scenario.workers)
        with ExitStack() as cleanup:
            options = Options(Path(output) if output else None, fresh)
            session = self._session = cleanup.enter_context(Session(scenario, options))
            self._plan = make_plan(scenario, session.journal.records)
            session.begin(self._plan.method.name, self._runner)
            self._race = self._plan.race(session.journal, self._runner)
            self._cleanup = cleanup.pop_all()
        self._threads = ThreadpoolController()
        self._work: LiveRace | Evaluation = self._race
        self._conclusion: Conclusion | None = None
        self.is_over = False

    def ask(self) -> Run | None:
        """The next run; None if the race `is_over`, or must first be told about earlier runs."""
        runner, scenario = self._runner, self._plan.scenario
        runner.has_waited_in_vain = False
        with self._threads.limit(limits=1):
            while not (runner.unclaimed or runner.has_waited_in_vain or self.is_over):
                self._session.keep_watch(self._work)
                self.is_over = not (self._work.advance() or self._open_final())
        if self.is_over:
            self.close()
        if not runner.unclaimed:
            return None
        ticket, job = runner.claim()
        values = scenario.solver.options | job.candidate
        if (effort := scenario.effort) and job.effort:
            values[effort.name] = job.effort
        instance = job.instance.argument
        return Run(as_python(values), instance, job.seed, job.candidate_id, ticket, race_clock())

    def tell(self, run: Run, cost: float | None) -> None:
        """A cost of None, NaN or infinity is a failed run."""
        if run._ticket not in self._runner.claimed:
            if any(work.dispatcher.budget.is_closed for work in (self._race, self._work)):
                return  # its time ran out while the run was out
            raise _StrayRun("this run was told already, or its race is closed or is another")
        if not (cost is None or isinstance(cost, SupportsFloat)):
            raise InputError(f"the cost {cost!r} is not a number", "Tell a number, or None.")
        took_s = race_clock() - run._asked_at
        outcome = messages.RunOutcome("failed", None, took_s, took_s, reason=f"its cost was {cost}")
        if cost is not None and abs(cost) < MAX_MAGNITUDE:
            outcome = messages.RunOutcome("ok", float(cost), took_s, took_s)
        self._runner.answer(run._ticket, outcome)
        self._work.collect_finished()

    def result(self) -> Result:
        """The winner so far. Raises TuneError if there is none."""
        return _result(self._summarise().result)

    def close(self) -> None:
        """Write the result to the output folder, and release it. The end of the race does too."""
        self._session.is_interrupted |= not self.is_over
        self.is_over = True
        if self._session.journal.is_open:
            self._session.store(self._summarise())
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_final(self) -> bool:
        """Call when the work at hand has ended. Whether there is more."""
        if self._conclusion:
            return False
        self._conclusion = Conclusion(self._session, self._plan, self._race, self._race.finish())
        if final := self._conclusion.open_final():
            self._work, self._runner.has_waited_in_vain = final.evaluation, False
        return final is not None

    def _summarise(self) -> RaceDetails:
        race, cut_off = self._race, self._session.cut_off
        with self._threads.limit(limits=1):
            if self._conclusion and self.is_over:
                return self._conclusion.details()
            if not self._conclusion:
                # Name whom a resumed race would, if it could make no more runs.
                race = self._plan.race(self._session.journal, ManualRunner(1))
                race.dispatcher.active.interrupt()
            return summarise(race, race.finish(), self._plan.budget, cut_off=cut_off or "running")


def _document(
    function: object,
    parameters: Mapping[str, Any],
    instances: Instances,
    budget: object,
    settings: dict[str, Any],
) -> dict[str, Any]:
    for key in settings:
        if key not in (*KEYS, *solvers.KEYS):
            raise InputError(f"unknown keyword '{key}'", suggest(key, (*KEYS, *solvers.KEYS)))
    solver = {key: value for key, value in settings.items() if key not in KEYS}
    is_source = isinstance(instances, str | os.PathLike | Mapping)
    return {key: value for key, value in settings.items() if key in KEYS} | {
        "solver": solver | {"python": function},
        "parameters": parameters,
        "instances": instances if is_source else list(instances),  # type: ignore[arg-type]
        "budget": budget,
    }


def _scenario(document: Mapping[str, Any]) -> Scenario:
    return build_scenario(python_node(document), Path.cwd())


def _result(facts: RaceResult) -> Result:
    if not facts.winner:
        raise TuneError(result_text(facts))
    survivors = [
        Candidate(
            e.id,
            _objects(e.parameters),
            e.mean_cost,
            e.runs,
            e.chance_best,
            _objects(e.changes or {}),
        )
        for e in facts.survivors
    ]
    data = as_json(facts)
    advice, validation = Advice(data["advice"]), data.get("validation")
    return Result(
        advice, survivors[0], survivors, facts.runs, facts.stop_reason, validation, data, facts
    )


def _objects(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: v.data if isinstance(v, Value) else v for name, v in parameters.items()}
