"""`synclab run`: carries a plan out, from its start or from where it was interrupted."""

import shlex
from pathlib import Path

from synclab import paths
from synclab.catalog.registry import lab_named, labs
from synclab.console import progress_bar, say, say_where
from synclab.errors import BadInput, NoGpu, SynclabError
from synclab.files import write_text
from synclab.results import Run
from synclab.results.conditions import findings
from synclab.results.loading import is_unfinished, load_run
from synclab.run import programs
from synclab.run.plan import (
    Plan,
    Step,
    holding,
    is_empty,
    mark_finished,
    new_folder,
    newest_unfinished,
    point_at,
)
from synclab.run.remeasure import remeasure


def choose_labs(choices: list[str]) -> list[str]:
    usual = (name for name, lab in labs().items() if lab.by_default)
    everything = [name for name in usual if name != programs.RECIPE or programs.available(name)]
    return list(dict.fromkeys(map(lab_named, choices))) or everything


def draw_report(run: Run, out: Path) -> Path:
    from synclab.report import write_report  # A run with --no-report need not load matplotlib.

    return write_report(run, out)


def has_results(folder: Path) -> bool:
    return any(folder.glob("*.json"))


def take(steps: list[Step], plan: Plan, folder: Path, timeout_s: float) -> bool:
    """Whether every lab succeeded. Raises NoGpu if the first cannot run at all."""
    succeeded = True
    earlier = load_run(folder, sidecars=False).machine if has_results(folder) else {}
    told: set[str] = set()
    with progress_bar() as bar:
        task = bar.add_task("", total=len(steps))
        for index, step in enumerate(steps):
            step.folder.mkdir(parents=True, exist_ok=True)
            bar.update(task, description=step.label, completed=index)

            def advance(share: float, done: int = index) -> None:
                bar.update(task, completed=done + share)

            outcome = programs.run_lab(
                step.lab, step.folder, plan.flags, timeout_s, advance, earlier
            )
            if outcome.no_gpu and step.lab == programs.RECIPE and len(plan.labs) > 1:
                say(f"{step.label:32}left out: {outcome.failure}")
                continue
            if outcome.no_gpu and index == 0:
                raise NoGpu(outcome.failure.removeprefix(f"{step.lab}: "))
            if has_results(folder):
                point_at(folder)
            if outcome.failure or not outcome.result:
                say(f"{step.label:32}FAILED: {outcome.failure}")
                write_text(step.failure, outcome.failure + "\n")
                succeeded = False
                continue
            step.failure.unlink(missing_ok=True)
            say(f"{step.label:32}{outcome.seconds:6.1f} s")
            for condition in findings(outcome.result):
                if condition.check not in told:
                    told.add(condition.check)
                    say(f"  {condition}")
    return succeeded


def measure(
    out: Path | None, asked: Plan | None, timeout_s: float, draw: bool, resuming: bool = False
) -> None:
    fresh = None if resuming else asked
    if fresh:
        programs.need(fresh.labs)
    folder = out or new_folder()
    resume = f"synclab run --resume --out {shlex.quote(str(folder))}"
    with holding(folder, fresh) as plan:
        if asked and asked != plan:
            began = " ".join([*plan.labs, *plan.flags, f"--repeat {plan.repeat}"])
            raise BadInput(f"{folder} was begun as: {began}. To finish it: {resume}")
        steps = [step for step in plan.steps(folder) if not step.done]
        programs.need([step.lab for step in steps])
        if not fresh:
            say(f"Resuming {folder}: {len(steps)} of {len(plan.steps(folder))} labs are left.")
        if out:
            point_at(folder, ".last-begun")  # So that a plain --resume finds it.
        try:
            succeeded = take(steps, plan, folder, timeout_s)
            if "--quick" not in plan.flags and has_results(folder):
                remeasure(folder, plan.flags, timeout_s)
        except (NoGpu, BadInput):
            if is_empty(folder):
                mark_finished(folder)
                if not out:
                    folder.rmdir()
            raise
        except (KeyboardInterrupt, SystemExit, OSError):
            say(f"Stopped. The finished labs are kept. To go on: {resume}", error=True)
            raise

        if draw and has_results(folder):
            run = load_run(folder)
            run.unfinished = not succeeded
            say_where(draw_report(run, folder))
        else:
            say_where(folder, "Run")
        if not succeeded:
            raise SynclabError(f"some labs failed. To run only those again: {resume}")
        mark_finished(folder)


def finish(out: Path | None, asked: Plan, insist: bool, timeout_s: float, draw: bool) -> None:
    """With `insist`, the run must have been begun as `asked`.

    A folder with nothing in it is begun, so that a job script can always say --resume.
    """
    folder = out or newest_unfinished() or paths.RUNS / "latest"
    if is_unfinished(folder):
        measure(folder, asked if insist else None, timeout_s, draw, resuming=True)
    elif out and is_empty(out):
        measure(out, asked, timeout_s, draw)
    elif folder.exists():
        say(f"Nothing to resume: {load_run(folder, sidecars=False).path} is finished.")
    else:
        raise BadInput(f"{paths.RUNS}/ holds no run to resume. Name its folder with --out.")


def draw_recorded(reason: NoGpu) -> None:
    say(f"Nothing was measured: {reason}")
    say("\nDrawing the recorded runs instead. They come from other machines than this one.")
    for folder in paths.recorded_runs():
        page = draw_report(load_run(folder), paths.RUNS / "recorded" / folder.name)
        say_where(page, f"Report of the recorded run {folder.name}")
