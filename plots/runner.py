"""Runs the labs' programs, and gathers their results in a run folder."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from . import paths
from .errors import BadInput, NoGpu
from .loading import load_lab

RECIPE = "pytorch"
PROGRESS = re.compile(r"^progress (\d+) (\d+)\n", re.MULTILINE)
NOT_BUILT = (
    "the labs are not built. That takes nvcc: install the CUDA Toolkit, put its bin "
    "folder on PATH, "
    "and run cmake --workflow --preset figures.\nTo study without it: synclab report recorded/h100"
)


@dataclass(frozen=True)
class Outcome:
    lab: str
    seconds: float
    failure: str = ""  # Empty if all went well.
    no_gpu: bool = False


def available(lab: str) -> bool:
    return find_spec("torch") is not None if lab == RECIPE else paths.program(lab).is_file()


def command_of(lab: str) -> list[str]:
    if lab == RECIPE:
        return [sys.executable, str(paths.RECIPES / "measure_pytorch.py")]
    return [str(paths.program(lab))]


def new_folder(wanted: Path | None) -> Path:
    """An empty folder. Nothing that holds a file is ever used again."""
    try:
        if wanted:
            wanted.mkdir(parents=True, exist_ok=True)
            if any(wanted.iterdir()):
                raise BadInput(f"{wanted} is not empty, and a run never overwrites another.")
            return wanted
        paths.RUNS.mkdir(exist_ok=True)
        stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
        numbers: Iterator[int] = count(1)
        while True:
            folder = paths.RUNS / f"{stamp}_{next(numbers)}".removesuffix("_1")
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
    except OSError as error:
        raise BadInput(f"cannot make {error.filename}: {error.strerror}") from error


def point_latest_at(folder: Path) -> None:
    """Where links cannot be made, the run is still whole without one."""
    with suppress(OSError):
        paths.RUNS.mkdir(exist_ok=True)
        link = paths.RUNS / f".latest-{os.getpid()}"
        link.symlink_to(os.path.relpath(folder.resolve(), paths.RUNS.resolve()))
        link.replace(paths.RUNS / "latest")


def supervise(
    command: list[str], scratch: Path, timeout_s: float, advance: Callable[[float], None]
) -> tuple[int | None, str]:
    """The exit status, or None after a timeout, and what the program said on standard error."""
    errors = scratch / "stderr"
    deadline = time.monotonic() + timeout_s
    with (scratch / "stdout").open("wb") as out, errors.open("wb") as err:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
        )
    try:
        # Looking only now and then keeps this process from disturbing the measurement.
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(0.25, timeout_s))
            if steps := PROGRESS.findall(errors.read_text(errors="replace")[-200:]):
                advance(int(steps[-1][0]) / int(steps[-1][1]))
        status = process.poll()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # Its children too.
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
    return status, PROGRESS.sub("", errors.read_text(errors="replace")).strip()[-2000:]


def run_lab(
    lab: str, folder: Path, flags: list[str], timeout_s: float, advance: Callable[[float], None]
) -> Outcome:
    """The lab writes into a scratch folder, and only whole results are moved into the run."""
    begin = time.monotonic()
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        scratch = Path(name)
        result = scratch / f"{lab}.json"
        command = [*command_of(lab), *flags, "--progress", f"--benchmark_out={result}"]
        try:
            status, said = supervise(command, scratch, timeout_s, advance)
        except OSError as error:
            status, said = 126, f"could not be started: {error.strerror}"
        seconds = time.monotonic() - begin
        if status == NoGpu.status:
            return Outcome(lab, seconds, said or "no usable GPU", no_gpu=True)

        failure = describe(status, said, timeout_s)
        if status in (0, 1):  # With 1, some cases failed and the rest are good.
            try:
                load_lab(result)
                (scratch / "stdout").replace(folder / f"{lab}.txt")
                for file in [*scratch.glob(f"{lab}.*.csv"), result]:
                    file.replace(folder / file.name)
            except BadInput as error:
                failure = failure or f"wrote no usable result: {error}"
    failure = failure.replace(f"{scratch}/", "").replace(f"{paths.ROOT}/", "")
    return Outcome(lab, seconds, failure)


def record_failure(outcome: Outcome, folder: Path) -> None:
    (folder / f"{outcome.lab}.failed.txt").write_text(outcome.failure + "\n", encoding="utf-8")


def describe(status: int | None, said: str, timeout_s: float) -> str:
    if status is None:
        return f"did not finish in {timeout_s:g} s, and was stopped. --timeout allows more."
    if status < 0:
        return f"was ended by a signal: {signal.strsignal(-status)}. {said}".strip()
    return (said or f"exited with status {status}") if status else ""
