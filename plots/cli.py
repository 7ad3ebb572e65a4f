"""The `synclab` command."""

import json
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from . import paths, runner
from .catalog import lab_named, labs
from .compare import write_comparison
from .errors import BadInput, NoGpu, SynclabError
from .loading import REPEATS, load_run
from .report import write_report
from .terminal import progress_bar, say, say_where, show_verdicts
from .verdicts import judge_all

app = typer.Typer(
    help="Experiments on how the CPU waits for the GPU.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]


def choose_labs(choices: list[str]) -> list[str]:
    wanted = list(dict.fromkeys(map(lab_named, choices)))
    if not wanted:
        wanted = [name for name in labs() if name != runner.RECIPE or runner.available(name)]
    for name in wanted:
        if not runner.available(name):
            missing = "PyTorch is not installed for this Python."
            raise NoGpu(missing if name == runner.RECIPE else runner.NOT_BUILT)
    return wanted


def measure(names: list[str], folder: Path, flags: list[str], repeat: int, timeout: float) -> bool:
    """Whether every lab succeeded. Raises NoGpu if the first cannot run at all."""
    succeeded = True
    with progress_bar() as bar:
        task = bar.add_task("", total=len(names) * repeat)
        for step, name in enumerate(names * repeat):
            round_ = step // len(names) + 1
            target = folder if round_ == 1 else folder / REPEATS / str(round_)
            target.mkdir(parents=True, exist_ok=True)
            label = name if repeat == 1 else f"{name} ({round_} of {repeat})"
            bar.update(task, description=label, completed=step)

            def advance(share: float, done: int = step) -> None:
                bar.update(task, completed=done + share)

            outcome = runner.run_lab(name, target, flags, timeout, advance)
            if outcome.no_gpu and step == 0:
                raise NoGpu(outcome.failure.removeprefix(f"{name}: "))
            if outcome.no_gpu and name == runner.RECIPE:
                say(f"{label:32}left out: {outcome.failure}")
            elif outcome.failure:
                say(f"{label:32}FAILED: {outcome.failure}")
                runner.record_failure(outcome, target)
                succeeded = False
            else:
                say(f"{label:32}{outcome.seconds:6.1f} s")
    return succeeded


def draw_recorded(reason: NoGpu) -> None:
    say(f"Nothing was measured: {reason}")
    say("\nDrawing the recorded runs instead. They come from other machines than this one.")
    for folder in paths.recorded_runs():
        page = write_report(load_run(folder), paths.RUNS / "recorded" / folder.name)
        say_where(page, f"Report of the recorded run {folder.name}")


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
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds that one lab may take.")] = 900,
    draw: Annotated[bool, typer.Option("--report/--no-report", help="Draw the run.")] = True,
    or_recorded: Annotated[
        bool, typer.Option("--or-recorded", help="With no usable GPU, draw the recorded runs.")
    ] = False,
) -> None:
    """Run the labs on this machine's GPU, and draw the results."""
    if quick and thorough:
        raise BadInput("choose one of --quick and --thorough.")
    flags = ["--quick"] * quick + ["--thorough"] * thorough
    try:
        names = choose_labs(choices or [])
        folder = runner.new_folder(out)
        try:
            succeeded = measure(names, folder, flags, repeat, timeout)
        finally:
            if any(folder.glob("*.json")):
                runner.point_latest_at(folder)
            elif not out and not any(folder.iterdir()):
                folder.rmdir()
    except NoGpu as reason:
        if not or_recorded:
            raise
        draw_recorded(reason)
        return

    if draw and any(folder.glob("*.json")):
        say_where(write_report(load_run(folder), folder))
    else:
        say_where(folder, "Run")
    raise typer.Exit(0 if succeeded else 1)


@app.command()
def report(
    folder: RunFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. The run's folder by default."),
    ] = None,
) -> None:
    """Draw a run: figures, traces, results.csv and index.html."""
    say_where(write_report(load_run(folder), out or folder))


@app.command()
def claims(
    folder: RunFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Judge the five forum threads' claims from a run."""
    verdicts = judge_all(load_run(folder))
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
    """Compare runs: overlaid figures and ratios for up to four, distributions for more."""
    if len(folders) < 2:
        raise BadInput("name at least two runs to compare.")
    out = out or paths.RUNS / "comparison"
    if (out / "results.csv").exists():
        raise BadInput(f"{out} holds a run's report, which a comparison would overwrite.")
    page, lines = write_comparison(folders, out)
    say("\n".join(lines))
    say_where(page, "Comparison")


def main() -> None:
    # Labs run in a process group of their own, and only an orderly exit takes them along.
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
