"""Runs the labs' programs, and gathers their results in a run folder."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from synclab import paths
from synclab.errors import BadInput, NoGpu
from synclab.exec.launcher import launcher
from synclab.locks import locked
from synclab.paths import REBUILD
from synclab.processes import supervised
from synclab.results.loading import SAME_MACHINE, load_lab
from synclab.results.model import LabResult

RECIPE = "pytorch"
EXEC = "exec"
PROGRESS = re.compile(r"^progress (\d+) (\d+)\n", re.MULTILINE)
NOT_BUILT = (
    "the labs are not built. That takes nvcc, of CUDA 12 or later: install the CUDA Toolkit, put "
    f"its bin folder on PATH, and {REBUILD}.\nTo study without it: synclab report recorded/h100"
)


@dataclass(frozen=True)
class Outcome:
    lab: str
    seconds: float
    failure: str = ""  # Empty if all went well.
    no_gpu: bool = False
    result: LabResult | None = None  # What was kept, if anything.


def available(lab: str) -> bool:
    if lab == EXEC:
        return launcher().is_file()
    return find_spec("torch") is not None if lab == RECIPE else paths.program(lab).is_file()


def need(labs: list[str]) -> None:
    for lab in labs:
        if not available(lab):
            raise NoGpu("PyTorch is not installed for this Python." if lab == RECIPE else NOT_BUILT)


def command_of(lab: str) -> list[str]:
    if lab == RECIPE:
        return [sys.executable, str(paths.RECIPES / "measure_pytorch.py")]
    if lab == EXEC:
        script = paths.ROOT / "benchmarks/exec/measure.py"
        return [sys.executable, str(script), f"--launcher={launcher()}"]
    return [str(paths.program(lab))]


def supervise(
    command: list[str], scratch: Path, timeout_s: float, advance: Callable[[float], None]
) -> tuple[int | None, str]:
    """The exit status, or None after a timeout, and what the program said on standard error."""
    errors = scratch / "stderr"
    deadline = time.monotonic() + timeout_s
    with (
        (scratch / "stdout").open("wb") as out,
        errors.open("wb") as err,
        locked(scratch, 0) as lock,  # A run that resumes this one waits for it.
        supervised(command, out, err, locks=[lock]) as process,
    ):
        # Looking only now and then keeps this process from disturbing the measurement.
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(0.25, timeout_s))
            if steps := PROGRESS.findall(errors.read_text(errors="replace")[-200:]):
                advance(int(steps[-1][0]) / int(steps[-1][1]))
        status = process.poll()
    return status, PROGRESS.sub("", errors.read_text(errors="replace")).strip()[-2000:]


def refuse_another_machine(earlier: Mapping[str, str], now: Mapping[str, str]) -> None:
    for key in SAME_MACHINE:
        if key in earlier and key in now and earlier[key] != now[key]:
            raise BadInput(
                f"this run began with {key} {earlier[key]}, and here it is {now[key]}. "
                "Resume it on the same kind of machine, or start a new run."
            )


def keep(lab: str, scratch: Path, folder: Path) -> None:
    """The JSON is what makes a result, so an old one goes first and the new one comes last."""
    for old in [folder / f"{lab}.json", *folder.glob(f"{lab}.*.csv")]:
        old.unlink(missing_ok=True)
    (scratch / "stdout").replace(folder / f"{lab}.txt")
    for file in [*scratch.glob(f"{lab}.*.csv"), scratch / f"{lab}.json"]:
        file.replace(folder / file.name)


def run_lab(
    lab: str,
    folder: Path,
    flags: list[str],
    timeout_s: float,
    advance: Callable[[float], None],
    earlier: Mapping[str, str] | None = None,
) -> Outcome:
    """The lab writes into a scratch folder, and only whole results are moved into the run.

    `earlier` describes the machine of the results that the run already holds.
    """
    begin = time.monotonic()
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        scratch = Path(name)
        result = scratch / f"{lab}.json"
        command = [*command_of(lab), *flags, "--progress", f"--benchmark_out={result}"]
        status, said = supervise(command, scratch, timeout_s, advance)
        seconds = time.monotonic() - begin
        if status == NoGpu.status:
            return Outcome(lab, seconds, said or "no usable GPU", no_gpu=True)
        if status == BadInput.status and said:
            raise BadInput(said.removeprefix(f"{lab}: "))

        failure, kept = describe(status, said, timeout_s), None
        if status in (0, 1):  # With 1, some cases failed and the rest are good.
            try:
                kept = load_lab(result)
            except BadInput as error:
                failure = failure or f"wrote no usable result: {error}"
            else:
                refuse_another_machine(earlier or {}, kept.context)
                keep(lab, scratch, folder)
    failure = failure.replace(f"{scratch}/", "").replace(f"{paths.ROOT}/", "")
    return Outcome(lab, seconds, failure, result=kept)


def describe(status: int | None, said: str, timeout_s: float) -> str:
    if status is None:
        return f"did not finish in {timeout_s:g} s, and was stopped. --timeout allows more."
    if status < 0:
        return f"was ended by a signal: {signal.strsignal(-status)}. {said}".strip()
    return (said or f"exited with status {status}") if status else ""
