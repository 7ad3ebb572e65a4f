"""Joins the commands, and turns their errors into a line of text and an exit status."""

import io
import signal
import sys
from typing import Annotated

import typer

from synclab import __version__
from synclab.cli.check import check
from synclab.cli.claims import claims
from synclab.cli.compare import compare
from synclab.cli.doctor import doctor
from synclab.cli.exec import execute
from synclab.cli.grade import grade
from synclab.cli.handout import handout
from synclab.cli.lesson import lesson
from synclab.cli.new import new
from synclab.cli.profile import profile
from synclab.cli.prove import prove
from synclab.cli.races import races
from synclab.cli.report import report
from synclab.cli.run import run
from synclab.cli.try_ import WithArguments, try_program
from synclab.console import say
from synclab.errors import BadInput, SynclabError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def show_version(wanted: bool) -> None:
    if wanted:
        print(f"synclab {__version__}")
        raise typer.Exit


@app.callback()
def synclab(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Print the version.")
    ] = False,
) -> None:
    """Experiments on how the CPU waits for the GPU."""


for command in (run, doctor, lesson, report, claims, compare, check, prove, handout, grade):
    app.command()(command)
app.add_typer(new, name="new")
app.command("try", cls=WithArguments)(try_program)
app.command("exec", context_settings={"allow_interspersed_args": False})(execute)
for watcher in (profile, races):
    app.command(context_settings={"allow_interspersed_args": False})(watcher)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal need not be UTF-8.
    # Only an orderly exit says how to resume.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        app(prog_name="synclab")
    except SynclabError as error:
        say(f"synclab: {error}", error=True)
        sys.exit(error.status)
    except OSError as error:
        say(f"synclab: {error.filename or 'cannot write'}: {error.strerror}", error=True)
        sys.exit(BadInput.status)
