"""A small, long-lived process that runs one solver at a time.

It reads pickled RunSettings and then Requests from stdin, and answers on stdout. When stdin
closes, even because the tuner was killed, it kills whatever is running and exits.
"""

import gc
import os
import pickle
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from tuner.runners import function
from tuner.runners.messages import SCRATCH, Request, RunOutcome, RunSettings
from tuner.runners.monitor import RunMonitor
from tuner.runners.outcome import read_outcome
from tuner.runners.process_tree import adopt_orphans, has_children

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_DEFAULT_SIGNALS = (*_ENDING_SIGNALS, signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ)


class Supervisor:
    """Answers the settings with a problem or None, and a request with (outcome, has leftovers)."""

    def __init__(self) -> None:
        # Move the pipes aside, so that no solver and no import can read or write them.
        self.requests, self.replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        null = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(null, standard)
        self.settings: RunSettings = pickle.load(self.requests)
        self.solve: Callable[..., Any] | None = None

    def serve(self) -> None:
        problem = self._prepare()
        self._reply(problem)
        while problem is None:
            outcome = self._run(pickle.load(self.requests))
            self._reply((outcome, has_children()))

    def _reply(self, message: object) -> None:
        self.replies.write(pickle.dumps(message))
        self.replies.flush()

    def _prepare(self) -> str | None:
        """What went wrong, if anything."""
        try:
            os.chdir(self.settings.folder)
            os.environ.update(self.settings.env)
            sys.path[:0] = self.settings.import_path
            if self.settings.pickled_function:
                self.solve = pickle.loads(self.settings.pickled_function)
            elif self.settings.python:
                self.solve = function.find(self.settings.python)
        except (Exception, SystemExit) as error:
            return "".join(traceback.format_exception_only(error)).strip()
        self.environment = dict(os.environb)
        gc.freeze()  # a collection in a forked child would copy every imported object
        adopt_orphans()
        self.wakeup, wakeup_writer = os.pipe()
        os.set_blocking(wakeup_writer, False)
        signal.set_wakeup_fd(wakeup_writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _ENDING_SIGNALS:
            signal.signal(number, lambda *_: sys.exit())
        return None

    def _run(self, request: Request) -> RunOutcome:
        with ExitStack() as cleanup:
            try:
                if request.needs_scratch:
                    request = _with_scratch(request, cleanup)
                pipes = [os.pipe() for _ in range(3 if self.solve else 2)]  # the third: its return
                readers, writers = zip(*pipes, strict=True)
                for reader in readers:
                    cleanup.callback(os.close, reader)
                tuner_pipe = self.requests.fileno()
                monitor = RunMonitor(self.settings, request.limit_s, tuner_pipe, self.wakeup)
                try:
                    pid = (self._fork if self.solve else self._spawn)(request, writers)
                finally:
                    for writer in writers:
                        os.close(writer)
            except OSError as error:
                return RunOutcome("failed", reason=f"it could not be started ({error})", output="")
            return read_outcome(self.settings, request, monitor.until_done(pid, list(readers)))

    def _spawn(self, request: Request, writers: tuple[int, ...]) -> int:
        own = {os.fsencode(name): os.fsencode(text) for name, text in request.env.items()}
        return os.posix_spawnp(
            request.argv[0],
            request.argv,
            self.environment | own,
            file_actions=[(os.POSIX_SPAWN_DUP2, writers[fd - 1], fd) for fd in (1, 2)],
            setpgroup=0,
            setsigdef=_DEFAULT_SIGNALS,
        )

    def _fork(self, request: Request, writers: tuple[int, ...]) -> int:
        assert self.solve and request.call
        if pid := os.fork():
            with suppress(OSError):  # both set the group, so that it exists whoever is first
                os.setpgid(pid, pid)
            return pid
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        for number in _DEFAULT_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        os.close(self.requests.fileno())
        os.close(self.replies.fileno())
        os.dup2(writers[0], 1)
        os.dup2(writers[1], 2)
        os.environ.update(request.env)
        if generator := sys.modules.get("numpy.random"):  # or every fork would draw the same
            generator.seed()
        function.call_and_exit(self.solve, request.call, writers[2])


def _with_scratch(request: Request, cleanup: ExitStack) -> Request:
    folder = tempfile.mkdtemp(prefix="tune-")
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    for name, text in request.files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(os.fsencode(text.replace(SCRATCH, folder)))
    return request._replace(
        argv=[word.replace(SCRATCH, folder) for word in request.argv],
        env={name: text.replace(SCRATCH, folder) for name, text in request.env.items()},
    )


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, SystemExit):
        Supervisor().serve()
    os._exit(0)  # threads that a solver's import started must not keep us alive
