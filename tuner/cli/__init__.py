"""The `tune` command. Heavy modules are imported lazily, so that --help is quick."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from tuner import __version__
from tuner.cli.env import env
from tuner.cli.files import generate_instances, import_, init, report
from tuner.cli.running import brute, check, evolve, race, validate
from tuner.cli.study import study
from tuner.errors import TuneError
from tuner.printable import printable

INTERRUPTED = 130


class _Commands(click.Group):
    """The one place that prints errors."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        _replace_closed_streams()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except click.UsageError as error:
            if (message := error.format_message()) != printable(message):
                raise click.UsageError(printable(message), error.ctx) from None
            raise
        except (TuneError, OSError) as error:
            label = click.style("Error:", fg="red", bold=True)
            with suppress(OSError):  # the status must be right even if nobody reads
                click.echo(f"{label} {printable(str(error))}", err=True)
            sys.exit(getattr(error, "exit_status", 1))
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


def _replace_closed_streams() -> None:
    """After `2>&-`, the first file that we open would take stderr's number, and get its text."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            setattr(sys, name, os.fdopen(null, mode))


_ALL = [init, check, race, brute, validate, report, evolve, study, generate_instances, import_]
_ALL += [env]


@click.group(cls=_Commands, commands=_ALL, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tune")
def main() -> None:
    """Find the best settings of any solver in few runs.

    Start with: tune init && tune race scenario.yaml
    """
