"""Progress on stderr: a live display on a terminal, and plain lines elsewhere."""

import os
import sys
from contextlib import suppress
from io import UnsupportedOperation
from typing import Self, TextIO, cast

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tuner.journal.records import FINAL, TEST, TUNING
from tuner.printable import printable
from tuner.report import formats
from tuner.report.background import BackgroundStream
from tuner.report.survivors import survivors_table
from tuner.report.terminal import Screen
from tuner.results.survivors import ran_alike
from tuner.results.types import Progress

_LAST_WORDS_S = 2.0  # how long the end waits for a stderr that is not being read
_BAR_WIDTH = 40
_BLOCKS = "▁▂▃▄▅▆▇█"


class ProgressDisplay:
    """Call `show` about every `interval_s`. While it is entered, nothing waits for stderr."""

    def __init__(self) -> None:
        self._stderr, self._background = sys.stderr, None
        with suppress(UnsupportedOperation):  # a stream in memory never makes us wait
            self._background = BackgroundStream(sys.stderr)
        self._stream = cast(TextIO, self._background or sys.stderr)
        self._screen = Screen(self._stream)
        console = self._screen.console
        self._live = None
        if console.is_terminal and not console.is_dumb_terminal:
            self._live = Live(console=console, auto_refresh=False, transient=True)
        self.interval_s = 0.2 if self._live else 10.0
        self._phase = ""
        self._profile: list[float] = []

    def __enter__(self) -> Self:
        sys.stderr = self._stream  # for the warnings and logs of libraries
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._live:
            self._live.stop()
        sys.stderr = self._stderr
        if self._background:
            # A result that goes to the same place must come after the display is erased.
            is_in_the_way = error_type is None and _is_also_stdout(self._background.fileno())
            self._background.end(None if is_in_the_way else _LAST_WORDS_S)

    def note(self, text: str) -> None:
        self._screen.line((text, "dim"))

    def show(self, progress: Progress) -> None:
        if self._background and self._background.is_behind:
            return
        if not self._live:
            self._screen.line(_plain(progress))
            return
        if not self._live.is_started:
            self._live.start()
            self._screen.console.show_cursor()  # or Ctrl-Z would leave the shell without one
        self._live.update(self._picture(progress), refresh=True)

    def _picture(self, progress: Progress) -> Group:
        grid = Table.grid(padding=(0, 2))
        bar = ProgressBar(1.0, progress.share_done, width=_BAR_WIDTH, complete_style="green")
        grid.add_row(Text("budget", "dim"), bar, Text(_runs(progress)))
        if progress.method:
            alive = f"{progress.survivors:,} of {progress.candidates:,}"
            grid.add_row(
                Text("alive", "dim"), Text(self._alive_profile(progress), "cyan"), Text(alive)
            )
        title = Text.assemble((_title(progress), "bold"), (f"  {_times(progress)}", "dim"))
        if not progress.leaders:
            return Group(title, grid)
        return Group(title, grid, Text(), survivors_table(progress.leaders, self._screen.width))

    def _alive_profile(self, progress: Progress) -> str:
        """The share of candidates alive, drawn along the budget bar."""
        if progress.phase != self._phase:
            self._phase, self._profile = progress.phase, []
        width = min(int(progress.share_done * _BAR_WIDTH) + 1, _BAR_WIDTH)
        share = progress.survivors / max(progress.candidates, 1)
        self._profile += [share] * (width - len(self._profile))
        return "".join(_BLOCKS[round(7 * share**0.5)] for share in self._profile)


def _is_also_stdout(descriptor: int) -> bool:
    try:
        return os.path.sameopenfile(descriptor, sys.stdout.fileno())
    except OSError:
        return False


def _title(progress: Progress) -> str:
    titles = {
        TUNING: f"Racing ({progress.method})",
        FINAL: "Final against the baseline",
        TEST: "Validating on unseen instances",
    }
    return printable(titles.get(progress.phase, f"Racing on {progress.phase}"))


def _runs(progress: Progress) -> str:
    limit = f" of {progress.run_limit:,}" if progress.run_limit else ""
    return f"{progress.runs:,}{limit} runs"


def _times(progress: Progress) -> str:
    parts = [f"step {progress.steps:,}", formats.duration(progress.elapsed_s)]
    if progress.seconds_left is not None:
        parts.append(f"up to {formats.duration(progress.seconds_left)} left")
    if progress.failures:
        parts.append(f"{progress.failures:,} failed")
    return ", ".join(parts)


def _plain(progress: Progress) -> str:
    line = f"{_title(progress)}: {_runs(progress)}, {_times(progress)}"
    if not progress.method:
        return line
    line += f"; {progress.survivors:,} of {progress.candidates:,} alive"
    if leaders := progress.leaders:
        line += f"; {leaders[0].id} leads"
        if ran_alike(leaders):
            line += f" with {formats.number(leaders[0].mean_cost)}"
    return line
