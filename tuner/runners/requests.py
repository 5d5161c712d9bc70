"""Turn a job into a command line or a function call."""

import os
import shlex
import sys
from functools import cache
from pickle import PicklingError

from tuner.errors import InputError
from tuner.problems.mps import says_max
from tuner.runners.messages import SCRATCH, Request, RunSettings
from tuner.runners.protocol import Job
from tuner.scenario.model import Scenario
from tuner.scenario.shell import fill_script, script_positions, words_of
from tuner.scenario.template import fill, is_option, placeholders
from tuner.scenario.without_secrets import secrets_of
from tuner.space.values import Candidate, as_python, plain_decimal
lazy from tuner.runners import pickling

_says_max = cache(says_max)
_split = cache(shlex.split)
_names_in = cache(placeholders)


class RequestBuilder:
    """Fills a scenario's templates: once for all runs (`settings`), and for each (`request`)."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._solver = scenario, scenario.solver
        self._used = self._solver.placeholders
        self._scripts = script_positions(self._solver.command)
        self._flags = {p.name: p.flag for p in scenario.space.parameters if p.flag}
        self._numbers = {
            instance.name: str(number) for number, instance in enumerate(scenario.all_instances, 1)
        }

    def settings(self) -> RunSettings:
        solver, limits = self._solver, self._scenario.limits
        pickled = None
        if solver.function:
            try:
                pickled = pickling.dumps(solver.function)
            except PicklingError as error:
                remedy = "Create that object inside the function, or use tuner.Race."
                raise InputError(f"the function cannot go to a worker ({error})", remedy) from None
        return RunSettings(
            folder=str(self._solver.workdir),
            python=solver.python,
            pickled_function=pickled,
            import_path=tuple(map(os.path.abspath, sys.path)) if pickled else (),
            env={name: fill(text, {}) for name, text in solver.env.items() if not _names_in(text)},
            success_codes=solver.success_codes,
            cost=solver.cost,
            measures=solver.measures,
            success=solver.success,
            answer=solver.answer,
            keeps_last_cost=solver.on_timeout == "last_cost",
            on_wall_clock=limits.on_wall_clock,
            memory_bytes=limits.memory_bytes,
            secrets=secrets_of(solver),
            minds_pauses=self._minds_pauses(),
        )

    def _minds_pauses(self) -> bool:
        solver, effort = self._solver, self._scenario.effort
        has_limit = self._scenario.limits.time_s or (effort and effort.name == "time_limit")
        kinds = {kind for kind, _ in (solver.cost, *solver.measures.values())}
        is_told_limit = has_limit and solver.is_given("time_limit")
        return bool(is_told_limit or kinds & {"wall_time", "seconds"})

    def request(self, job: Job) -> Request:
        solver = self._solver
        passed, limit_s = self._passed_and_limit(job)
        values = self._values(job, passed, limit_s)
        unset = self._scenario.space.by_name.keys() - passed.keys()
        env = {
            name: fill(text, values)
            for name, text in solver.env.items()
            if _names_in(text) and not _names_in(text) & unset
        }
        files = {}
        if solver.config_file:
            name, text = solver.config_file
            lines = [line for line in text.splitlines(True) if not _names_in(line) & unset]
            params = "\n".join(map(" ".join, self._parameter_words(passed)))
            files[name] = fill("".join(lines), values | {"params": params})
        call = (as_python(passed), job.instance.argument, job.seed, limit_s)
        is_cap = job.cap_s is not None and (limit_s is None or job.cap_s < limit_s)
        return Request(
            argv=self._argv(job, passed, values, unset),
            env=env,
            files=files,
            needs_scratch=bool(files) or "scratch" in self._used,
            call=call if solver.python else None,
            limit_s=job.cap_s if is_cap else limit_s and limit_s + self._grace_s(limit_s),
            is_cap=is_cap,
            wants_output=job.wants_output,
            most_idle_s=job.most_idle_s,
        )

    def _grace_s(self, limit_s: float) -> float:
        """A solver that watches the clock itself needs a moment to stop and print."""
        if self._solver.cost_is_time:
            return 0.0
        if self._scenario.limits.grace_s is not None:
            return self._scenario.limits.grace_s
        return max(1.0, limit_s / 10) if self._solver.is_given("time_limit") else 0.0

    def values(self, job: Job) -> dict[str, str]:
        """What each placeholder stands for."""
        return self._values(job, *self._passed_and_limit(job))

    def _passed_and_limit(self, job: Job) -> tuple[Candidate, float | None]:
        """The values that the solver is given, and its time limit; the effort may set either."""
        passed, limit_s = self._solver.options | job.candidate, self._scenario.limits.time_s
        if effort := self._scenario.effort:
            value = effort.values[-1] if job.effort is None else job.effort
            if effort.name == "time_limit":
                return passed, value.data
            passed[effort.name] = value
        return passed, limit_s

    def _values(self, job: Job, passed: Candidate, limit_s: float | None) -> dict[str, str]:
        return {
            **passed,
            "instance": job.instance.argument,
            "instance_words": job.instance.argument,
            "instance_number": self._numbers[job.instance.name],
            "candidate": job.candidate_id,
            "candidate_number": job.candidate_id.removeprefix("c"),
            "seed": str(job.seed),
            "time_limit": plain_decimal(limit_s) if "time_limit" in self._used and limit_s else "",
            "scratch": SCRATCH,
            "config_file": f"{SCRATCH}/{(self._solver.config_file or ('',))[0]}",
        }

    def _parameter_words(self, passed: Candidate) -> list[list[str]]:
        """An empty value whose flag is just the value gives no word, as for an absent switch."""
        return [
            [
                word
                for template in _split(self._flags.get(name, self._solver.flag))
                if (word := fill(template, {"name": name, "value": value})) or template != "{value}"
            ]
            for name, value in passed.items()
            if name not in self._used
        ]

    def _argv(
        self, job: Job, passed: Candidate, values: dict[str, str], unset: set[str]
    ) -> list[str]:
        flags = [word for words in self._parameter_words(passed) for word in words]
        argv: list[str] = []
        previous = ""
        for position, template in enumerate(self._solver.command):
            names = _names_in(template)
            if template == "{params}":
                argv += flags
            elif template == "{mps_maximize}":
                argv += ["-maximize"] * _says_max(job.instance.argument)
            elif template == "{instance_words}":
                argv += job.instance.words
            elif names & unset:
                # In `--alpha {alpha}` the option goes with its value.
                if is_option(previous) and template[1:-1] in unset:
                    argv.pop()
            elif position in self._scripts:
                words = {name: words_of(values[name]) for name in names & values.keys()}
                lists = {"params": flags, "instance_words": job.instance.words}
                lists["instance"] = [job.instance.argument]
                argv.append(fill_script(template, words | lists))
            elif "params" in names:  # inside a longer word, which some program will split
                argv.append(fill(template, values | {"params": shlex.join(flags)}))
            else:
                argv.append(fill(template, values) if "{" in template else template)
            previous = template
        if self._solver.program:
            argv[0] = self._solver.program
        return argv
