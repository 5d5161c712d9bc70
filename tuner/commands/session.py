"""What every command that runs a solver needs: a checked journal, a runner, and Ctrl-C."""

import json
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from threadpoolctl import threadpool_limits

from tuner import __version__
from tuner.clock import race_clock
from tuner.commands.held_back import terms
from tuner.commands.progress import ProgressMeter, now_and_then
from tuner.engine.evaluation import Evaluation
from tuner.engine.live import LiveRace
from tuner.engine.phase import Phase, PhaseRuns, depends_on_speed
from tuner.journal.changes import FileWatch, refuse_changes
from tuner.journal.fingerprint import fingerprint
from tuner.journal.records import TEST
from tuner.journal.solver_files import SolverFiles
from tuner.journal.writer import Journal
from tuner.results.exports import write_files
from tuner.results.folder import refuse_foreign_files, set_aside
from tuner.results.types import Progress, RaceDetails, StopReason, as_json
from tuner.runners.choose import open_runner
from tuner.runners.protocol import Runner
from tuner.runners.suspect import is_suspect
from tuner.scenario.model import Scenario
from tuner.scenario.text_files import read_text
from tuner.scenario.without_secrets import without_secrets
from tuner.space.candidates import CandidateSet


@dataclass(frozen=True)
class Options:
    """What a command is given besides its scenario."""

    folder: Path | None = None  # None keeps everything in memory
    fresh: bool = False
    on_progress: Callable[[Progress], None] | None = None
    progress_interval_s: float = 0.2
    on_note: Callable[[str], None] = lambda text: None


class Session:
    """Entering it locks the journal, and refuses one whose runs are of another problem."""

    def __init__(self, scenario: Scenario, options: Options, writes_table: bool = False) -> None:
        self.scenario, self.options = scenario, options
        self.is_interrupted = False
        self._cleanup = ExitStack()
        self._writes_table = writes_table

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self.journal = self._open_journal()
            cleanup.callback(self.journal.close)
            records, folder = self.journal.records, self.options.folder
            self._files = SolverFiles(self.scenario, follows=folder is not None)
            self._fingerprint = fingerprint(self.scenario, self._files, records, folder)
            if folder:
                refuse_changes(records, self._fingerprint, self.scenario, folder)
            self._leave_out_seen_test_instances()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def cut_off(self) -> StopReason | None:
        return "interrupted" if self.is_interrupted else None

    def begin(self, method: str, runner: Runner | None = None, **flags: object) -> None:
        """Call once the plan is known to be sound. With a `runner`, the caller handles signals.

        `flags` are the command's own, stored so that a report can say how to repeat it.
        """
        if runner is None:
            own_files = map(str, self._files.own.values())
            runner = open_runner(self.scenario, self.options.on_note, own_files)
            self._catch_signals()
        self.runner = runner
        self._cleanup.callback(runner.close)
        self._cleanup.enter_context(race_clock.watched())
        file = self.scenario.source.file
        start = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "version": __version__,
            "method": method,
            "workers": self.scenario.workers,
            "terms": terms(self.scenario),
            "scenario_file": file and str(file),
            "scenario": file and without_secrets(read_text(file)),
            "config": self.scenario.config and without_secrets(read_text(self.scenario.config)),
            "overrides": {key: str(value) for key, value in flags.items() if value is not None}
            | {
                key: str(node)
                for key, node in self.scenario.nodes.items()
                if node.key.startswith("--")
            },
        }
        self.journal.append({"start": start | self._fingerprint})
        self._watch = FileWatch(self.scenario, self._files, self._fingerprint, self.journal)
        if stored := len(self.journal.records.runs):
            self.options.on_note(f"Resuming with {stored:,} stored runs.")

    def complete(self, work: LiveRace | Evaluation, *ticks: Callable[[], None]) -> None:
        """Drive it to its end, which Ctrl-C brings at once. The `ticks` are called often."""
        if show := self.options.on_progress:
            meter = ProgressMeter(work)
            ticks += (now_and_then(self.options.progress_interval_s, lambda: show(meter.read())),)
        # A method's linear algebra must not take cores from solvers that are being timed.
        with threadpool_limits(1):
            self.keep_watch(work)
            while work.advance():
                self.keep_watch(work)
                for tick in ticks:
                    tick()
            self.keep_watch(work)

    def evaluate(self, candidates: CandidateSet, phase: Phase) -> PhaseRuns:
        """Run these candidates on the phase's instances. If interrupted, some runs are missing."""
        evaluation = self.evaluation(candidates, phase)
        self.complete(evaluation)
        return evaluation.runs

    def evaluation(self, candidates: CandidateSet, phase: Phase) -> Evaluation:
        """The same work, not yet begun."""
        phase = replace(phase, side_by_side=depends_on_speed(self.scenario))
        return Evaluation(PhaseRuns(self.scenario, self.journal, candidates, phase), self.runner)

    def store(self, details: RaceDetails) -> None:
        """Put a race's result in the journal, and write the folder's files from there."""
        if folder := self.options.folder:
            record = as_json(details)
            if json.dumps(record) != json.dumps(self.journal.records.race):
                self.journal.append({"race": record})
            write_files(folder, self.journal.records)

    def keep_watch(self, work: LiveRace | Evaluation) -> None:
        """Call often: it syncs the journal, and heeds Ctrl-C and a change of the solver."""
        self.journal.sync_if_due()
        if self.is_interrupted:
            work.dispatcher.active.interrupt()
        for name in self._watch.look():
            self.options.on_note(f"The first runs changed {name}, so it is taken for their output.")
        while notes := work.dispatcher.active.notes:
            self.options.on_note(notes.pop(0))

    def _open_journal(self) -> Journal:
        folder = self.options.folder
        if folder is None:
            return Journal(None)
        aside = set_aside(folder) if self.options.fresh else None
        refuse_foreign_files(folder, self._writes_table)
        journal = Journal(folder)
        records = journal.records
        if records.starts and all(is_suspect(run) for run in records.runs):
            # Nothing ever worked, so the cause has probably been mended: do not insist on it.
            journal.close()
            aside = set_aside(folder)
            journal = Journal(folder)
        if aside:
            self.options.on_note(f"Moved the earlier results to {aside}.")
        return journal

    def _leave_out_seen_test_instances(self) -> None:
        """An edit of the scenario may have moved a tuning instance into the test set."""
        seen = {step.instance for step in self.journal.records.steps if step.phase != TEST}
        unseen = [i for i in self.scenario.test_instances if i.name not in seen]
        if lost := len(self.scenario.test_instances) - len(unseen):
            self.options.on_note(
                f"Left out {lost} test instances that were used for tuning before."
            )
            self.scenario = replace(self.scenario, test_instances=unseen)

    def _catch_signals(self) -> None:
        def interrupt(*_: object) -> None:
            if self.is_interrupted:  # a second signal does not wait for the standing
                raise KeyboardInterrupt
            self.is_interrupted = True

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                    self._cleanup.callback(signal.signal, number, signal.signal(number, interrupt))
