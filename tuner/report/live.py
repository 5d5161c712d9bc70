"""Progress on stderr: a live display on a terminal, and plain lines elsewhere."""

import sys
from contextlib import suppress
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tuner.journal.records import TEST, TUNING
from tuner.report import formats
from tuner.report.terminal import Screen, leaders_table
from tuner.results.types import Progress

_BAR_WIDTH = 40
_BLOCKS = "▁▂▃▄▅▆▇█"


class ProgressDisplay:
    """Call `show` about every `interval_s`."""

    def __init__(self) -> None:
        self._screen = Screen(sys.stderr)
        console = self._screen.console
        self._live = None
        if console.is_terminal and not console.is_dumb_terminal:
            self._live = Live(console=console, auto_refresh=False, transient=True)
        self.interval_s = 0.2 if self._live else 10.0
        self._phase = ""
        self._profile: list[float] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()

    def note(self, text: str) -> None:
        self._screen.line((text, "dim"))

    def show(self, progress: Progress) -> None:
        with suppress(OSError):  # a closed terminal or pipe must not end a race
            if not self._live:
                print(_plain(progress), file=sys.stderr, flush=True)
                return
            self._live.start()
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
        leaders = progress.leaders
        return Group(title, grid, Text(), leaders_table(leaders) if leaders else Text())

    def _alive_profile(self, progress: Progress) -> str:
        """The share of candidates alive, drawn along the budget bar."""
        if progress.phase != self._phase:
            self._phase, self._profile = progress.phase, []
        width = min(int(progress.share_done * _BAR_WIDTH) + 1, _BAR_WIDTH)
        share = progress.survivors / max(progress.candidates, 1)
        self._profile += [share] * (width - len(self._profile))
        return "".join(_BLOCKS[round(7 * share**0.5)] for share in self._profile)


def _title(progress: Progress) -> str:
    titles = {TUNING: f"Racing ({progress.method})", TEST: "Validating on unseen instances"}
    return formats.printable(titles.get(progress.phase, f"Racing on {progress.phase}"))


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
        line += f"; {leaders[0].id} leads with {formats.number(leaders[0].mean_cost)}"
    return formats.printable(line)
