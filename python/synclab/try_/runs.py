"""Runs the built program, within its time limit."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import IO

from synclab.processes import die_with_parent
from synclab.toolchain.compilers import Command
from synclab.try_.outcome import Outcome

GRACE_S = 15  # For a GPU-less run to report its own hang.
COPIED_MIB = 64


def status_of(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """None if it had to be killed."""
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        process.kill()
        process.wait()


def run_on_gpu(command: Command, seconds: int, kept_input: Path) -> int | None:
    """Its standard input is kept, for the second run."""
    kept_input.touch()
    tee = subprocess.Popen(["tee", kept_input], stdout=subprocess.PIPE, preexec_fn=die_with_parent)
    with tee:
        try:
            process = subprocess.Popen(command, stdin=tee.stdout, preexec_fn=die_with_parent)
            return status_of(process, seconds)
        finally:
            status_of(tee, 0.1)


def run_gpu_less(
    command: Command, seconds: int, folder: Path | None = None, given: IO[bytes] | None = None
) -> Outcome:
    """In a `folder` beside the program, it is a second run, which prints and changes nothing."""
    report = Path(command[0]).with_name("report.jsonl")
    report.write_bytes(b"")
    output = subprocess.DEVNULL if folder else None
    settings = {"SYNCLAB_REPORT": str(report), "SYNCLAB_SECONDS": str(seconds)}
    if folder:
        settings["SYNCLAB_SCRATCH"] = str(folder.resolve().parent)
    process = subprocess.Popen(
        command,
        stdin=given,
        stdout=output,
        stderr=output,
        cwd=folder,
        env=os.environ | settings,
        preexec_fn=die_with_parent,
    )
    status_of(process, seconds + GRACE_S)
    return Outcome.read(report, process.returncode)


def mirror_current_folder(mirror: Path) -> None:
    """So that a second run reads what the first did, and leaves the first's files alone."""
    mirror.mkdir()
    room = COPIED_MIB << 20
    for entry in Path.cwd().iterdir():
        if entry.is_file() and os.access(entry, os.R_OK) and entry.stat().st_size <= room:
            room -= entry.stat().st_size
            shutil.copy(entry, mirror)
        else:
            (mirror / entry.name).symlink_to(entry)
