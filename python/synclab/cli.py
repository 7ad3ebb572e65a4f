"""The `synclab` command.

Each command imports its own parts, since SciPy and matplotlib take over a second to load.
"""

import io
import json
import re
import signal
import sys
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synclab import paths
from synclab.console import say, say_where
from synclab.course.commands import check, grade, handout, prove
from synclab.course.new import new
from synclab.errors import BadInput, NoGpu, SynclabError
from synclab.flags import refuse_nan
from synclab.launch import execute
from synclab.lessons import show_lesson
from synclab.profile.command import profile
from synclab.profile.store import is_profile
from synclab.trial.command import WithArguments, try_program

if TYPE_CHECKING:
    from synclab.results import Run

app = typer.Typer(
    help="Experiments on how the CPU waits for the GPU.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

RunFolder = Annotated[
    Path, typer.Argument(metavar="RUN", help="A run's folder, a zip of it, or a lab's JSON.")
]
Device = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The GPU to use. 0 by default.")
]


def load_and_warn(path: Path) -> "Run":
    from synclab.results import load_run, warnings

    found = load_run(path)
    for warning in warnings(found):
        say(f"Warning: {warning}", error=True)
    return found


def device_flags(device: int | None) -> list[str]:
    return [] if device is None else [f"--device={device}"]


@app.command()
def run(
    choices: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LAB]...", help="By name or number. All of them by default."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer samples, smaller sizes.")] = False,
    thorough: Annotated[bool, typer.Option("--thorough", help="Four times the samples.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder for the run.")
    ] = None,
    repeat: Annotated[
        int, typer.Option(min=1, max=100, help="Run it all this often, for `compare`.")
    ] = 1,
    timeout: Annotated[
        float, typer.Option(min=0.1, callback=refuse_nan, help="Seconds that one lab may take.")
    ] = 900,
    draw: Annotated[bool, typer.Option("--report/--no-report", help="Draw the run.")] = True,
    or_recorded: Annotated[
        bool, typer.Option("--or-recorded", help="With no usable GPU, draw the recorded runs.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the last unfinished run, or the one in --out.")
    ] = False,
    device: Device = None,
) -> None:
    """Run the labs on this machine's GPU, and draw the results."""
    from synclab.run.plan import Plan
    from synclab.run.suite import choose_labs, draw_recorded, finish, measure

    if quick and thorough:
        raise BadInput("choose one of --quick and --thorough.")
    flags = ["--quick"] * quick + ["--thorough"] * thorough + device_flags(device)
    plan = Plan(choose_labs(choices or []), flags, repeat)
    try:
        if resume:
            finish(out, plan, bool(choices or flags or repeat > 1), timeout, draw)
        else:
            measure(out, plan, timeout, draw)
    except NoGpu as reason:
        if not or_recorded:
            raise
        draw_recorded(reason)


@app.command()
def doctor(device: Device = None) -> None:
    """Say whether this machine can give trustworthy results, and how to fix it."""
    from synclab.run.doctor import examine

    raise typer.Exit(0 if examine(device_flags(device)) else 1)


@app.command()
def lesson(
    choice: Annotated[str, typer.Argument(metavar="LAB")],
    answers: Annotated[bool, typer.Option("--answers", help="Answer its questions too.")] = False,
) -> None:
    """Print a lab's lesson, or that of `profile`, and where its file is."""
    from synclab.catalog import lab_named

    name = "profile-lesson" if choice == "profile" else lab_named(choice)
    page = paths.ROOT / (f"labs/{name}/README.md" if name[0].isdigit() else f"docs/{name}.md")
    show_lesson(page, answers, f"synclab lesson {choice}")
    say_where(page, "With its figures")


@app.command()
def report(
    folder: RunFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. The run's folder by default."),
    ] = None,
) -> None:
    """Draw a run (figures, traces, results.csv and index.html), or a profile."""
    if is_profile(folder):
        from synclab.profile.show import show_again

        show_again(folder, out)
        return
    from synclab.report import write_report

    found = load_and_warn(folder)
    if found.recorded and (paths.INSTALLED or found.path != folder):
        folder = paths.RUNS / "recorded" / found.name
    elif not folder.is_dir():
        folder = folder.with_name(f"{folder.stem}_report")
    say_where(write_report(found, out or folder))


@app.command()
def claims(
    folder: RunFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Judge the five forum threads' claims from a run."""
    from synclab.claims import judge_all
    from synclab.claims.listing import show_verdicts

    verdicts = judge_all(load_and_warn(folder))
    if as_json:
        print(json.dumps([verdict.as_json() for verdict in verdicts], indent=2, allow_nan=False))
    else:
        show_verdicts(verdicts)


@app.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN RUN...", help="The first is the base.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. runs/comparison by default.")
    ] = None,
) -> None:
    """Compare runs: overlaid for up to four, distributions for more. Or two profiles."""
    if any(map(is_profile, folders)):
        from synclab.profile.before_after import compare_profiles

        compare_profiles(folders, out)
        return
    from synclab.report import write_comparison

    if len(folders) < 2:
        raise BadInput("name at least two runs to compare.")
    out = out or paths.RUNS / "comparison"
    if (out / "results.csv").exists():
        raise BadInput(f"{out} holds a run's report, which a comparison would overwrite.")
    page, lines = write_comparison(folders, out)
    say("\n".join(lines))
    say_where(page, "Comparison")


def refuse_unknown(arguments: list[str], group: typer.Typer = app) -> None:
    """Typer would refuse an unknown command or flag too, but without listing the choices."""
    if not arguments or arguments[0] == "--help":
        return
    commands = typer.main.get_group(group).commands
    if arguments[0] not in commands:
        raise BadInput(f"there is no command {arguments[0]}. Choose from: {', '.join(commands)}")
    if arguments[0] == "new":
        refuse_unknown(arguments[1:], new)
        return
    names = [n for p in commands[arguments[0]].params for n in (*p.opts, *p.secondary_opts)]
    flags = [name for name in names if name.startswith("--")] + ["--help"]
    short = tuple(name for name in names if name.startswith("-") and name not in flags)
    # From its first word on, the arguments of these two are the user's command's.
    own = r"-(?!-$)" if arguments[0] in ("exec", "profile") else r"(?!--$)"
    for argument in takewhile(lambda argument: re.match(own, argument), arguments[1:]):
        known = argument.partition("=")[0] in flags or argument.startswith(short)
        if re.match(r"-[^\d.]", argument) and not known:
            listed = ", ".join([*short, *flags])
            raise BadInput(f"there is no flag {argument}. The flags are: {listed}")


for command in (check, prove, handout, grade):
    app.command()(command)
app.add_typer(new, name="new")
app.command("try", cls=WithArguments)(try_program)
app.command("exec", context_settings={"allow_interspersed_args": False})(execute)
app.command(context_settings={"allow_interspersed_args": False})(profile)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal need not be UTF-8.
    # Only an orderly exit says how to resume.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        refuse_unknown(sys.argv[1:])
        app(prog_name="synclab")
    except SynclabError as error:
        say(f"synclab: {error}", error=True)
        sys.exit(error.status)
    except OSError as error:
        say(f"synclab: {error.filename or 'cannot write'}: {error.strerror}", error=True)
        sys.exit(BadInput.status)
