"""What every command that runs a solver needs: a checked journal, a runner, and Ctrl-C."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Self

from tuner import __version__
from tuner.commands.folder import refuse_foreign_files, set_aside
from tuner.commands.progress import Progress
from tuner.errors import TuneError
from tuner.journal.fingerprint import code_files, fingerprint, refuse_changes, stamp
from tuner.journal.records import TEST
from tuner.journal.writer import Journal
from tuner.runners.choose import open_runner
from tuner.runners.protocol import Runner
from tuner.scenario.model import Scenario
from tuner.scenario.text_files import read_text

_CODE_CHECK_INTERVAL_S = 1.0


@dataclass(frozen=True)
class Options:
    folder: Path | None = None  # None keeps everything in memory
    fresh: bool = False
    on_progress: Callable[[Progress], None] | None = None
    progress_interval_s: float = 0.2
    on_note: Callable[[str], None] = lambda text: None


class Session:
    def __init__(self, scenario: Scenario, options: Options, writes_table: bool = False) -> None:
        self.scenario, self.options = scenario, options
        self.is_interrupted = False
        self._cleanup = ExitStack()
        self._writes_table = writes_table

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._stamps = {path: stamp(path) for path in code_files(self.scenario).values()}
            self._next_code_check = 0.0
            self._fingerprint = fingerprint(self.scenario)
            self.journal = self._open_journal()
            cleanup.callback(self.journal.close)
            if folder := self.options.folder:
                refuse_changes(self.journal.records, self._fingerprint, self.scenario, folder)
            self._leave_out_seen_test_instances()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def begin(self, method: str, runner: Runner | None = None, **flags: object) -> None:
        """Call once the plan is known to be sound. With a `runner`, the caller handles signals.

        `flags` are the command's own, stored so that a report can say how to repeat it.
        """
        if runner is None:
            runner = open_runner(self.scenario, self.options.on_note, self._stamps)
            self._catch_signals()
        self.runner = runner
        self._cleanup.callback(runner.close)
        file = self.scenario.source.file
        start = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "version": __version__,
            "method": method,
            "workers": self.scenario.workers,
            "scenario_file": file and str(file),
            "scenario": file and read_text(file),
            "config": self.scenario.config and read_text(self.scenario.config),
            "overrides": {key: str(value) for key, value in flags.items() if value is not None}
            | {
                key: str(node)
                for key, node in self.scenario.nodes.items()
                if node.key.startswith("--")
            },
        }
        self.journal.append({"start": start | self._fingerprint})
        if stored := len(self.journal.records.runs):
            self.options.on_note(f"Resuming with {stored:,} stored runs.")

    def housekeep(self) -> None:
        """Call often."""
        self.journal.sync_if_due()
        if monotonic() >= self._next_code_check:
            self._next_code_check = monotonic() + _CODE_CHECK_INTERVAL_S
            for path, before in self._stamps.items():
                # A function was imported once; a command is read again for every run.
                if self.scenario.solver.command and stamp(path) != before:
                    remedy = "Put it back and run the same command, or start again with --fresh."
                    raise TuneError(f"{path} was changed during the race\n  {remedy}")

    def _open_journal(self) -> Journal:
        folder = self.options.folder
        if folder is None:
            return Journal(None)
        aside = set_aside(folder) if self.options.fresh else None
        refuse_foreign_files(folder, self._writes_table)
        journal = Journal(folder)
        records = journal.records
        if records.starts and all(run.status == "failed" for run in records.runs):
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
