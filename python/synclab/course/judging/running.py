"""Runs a built answer in the sandbox, and reads the harness's verdict.

An answer could write the result file itself. So each run gets random keys, one for each verdict and
each CHECK, in a file that the harness reads and deletes before any of the answer's code runs. A
verdict counts only with its key, and a CHECK counts as reached only if its key was written.
"""

import json
import os
import re
import signal
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from synclab.course.definition.exercises import AnswerLimits
from synclab.course.definition.marks import Mark
from synclab.course.judging.building import program_of
from synclab.course.judging.prebuilt import Checks, PrebuiltExercise
from synclab.errors import NoGpu
from synclab.toolchain.compilers import Command
from synclab.toolchain.gpu import GPU
from synclab.toolchain.limits import Ended, Limits, remove_folder, run_limited
from synclab.toolchain.tool_files import tool_environment

RUN = Limits(seconds=40)  # The harness's own watchdog comes first.
DRIVER_MIB = 3584  # On a GPU, the driver's memory counts too.
TRIES = 3
RESULT_BYTES = 10_000
KEYS_FILE = ".synclab-keys"
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "unsupported": 4}


def read_small(file: Path) -> str:
    """Returns the file's text, or nothing unless it is such a file as the harness writes."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > RESULT_BYTES:
        return ""
    return file.read_text(encoding="utf-8", errors="replace")


def limits_for(prebuilt: PrebuiltExercise) -> Limits:
    own, usual = prebuilt.limits, AnswerLimits()
    more_mib = (
        own.memory_limit_mib - usual.memory_limit_mib + DRIVER_MIB * (prebuilt.runtime == GPU)
    )
    seconds = RUN.seconds * own.time_limit_s / usual.time_limit_s
    return replace(RUN, seconds=seconds, memory_mib=RUN.memory_mib + more_mib)


def without_secrets(mark: Mark, fixed_text: bool) -> Mark:
    """Leaves out all text that an answer could have filled with the hidden checks' code."""
    check = mark.check if re.fullmatch(r"[a-z_]{0,24}", mark.check) else "hidden"
    lesson = mark.lesson if re.fullmatch(r"\w{0,32}", mark.lesson, re.ASCII) else ""
    seen = f"A hidden check gave the verdict {mark.verdict} ({check})."
    seen = "Every check passed." if mark.passed else mark.seen if fixed_text else seen
    return replace(mark, check=check, lesson=lesson, seen=seen)


@dataclass(frozen=True)
class Runner:
    prebuilt: PrebuiltExercise
    checks: Checks
    scratch: Path
    seed: int
    stop: threading.Event

    def mark(self, verdict: str, check: str, seen: str) -> Mark:
        return Mark(self.prebuilt.exercise, self.prebuilt.runtime, verdict, check, seen)

    def run_parts(self) -> list[tuple[str, Mark]]:
        """Gives each run's mark, and the CHECK at which it ended.

        A failure ends the program, so it is started again at the next CHECK.
        """
        left, results = list(self.checks.parts), []
        while True:
            part, mark = self.run_until_conclusive(left)
            results.append((part, mark))
            if mark.verdict != "fail" or not part or not (left := left[left.index(part) + 1 :]):
                return results

    def run_until_conclusive(self, parts: list[str]) -> tuple[str, Mark]:
        for _ in range(TRIES):
            part, mark = self.run(parts)
            if mark.verdict != "inconclusive":
                return part, mark
        return part, replace(mark, seen=f"{mark.seen} It was tried {TRIES} times.")

    def new_folder(self, keys: dict[str, str]) -> Path:
        """Each run starts in a folder that no earlier one has touched."""
        folder = self.scratch / f"run-{os.urandom(8).hex()}"
        folder.mkdir()
        (folder / KEYS_FILE).write_text("".join(f"\n{name} {key}" for name, key in keys.items()))
        if (user := self.prebuilt.policy.user) is not None:
            self.scratch.chmod(0o711)
            for path in (folder, folder / KEYS_FILE):
                os.chown(path, user, user)
        return folder

    def run(self, parts: list[str]) -> tuple[str, Mark]:
        prebuilt, program = self.prebuilt, program_of(self.checks, self.scratch)
        names = [*STATUSES, *(f"CHECK:{part}" for part in parts)]
        keys = {name: os.urandom(16).hex() for name in names}
        folder, limits = self.new_folder(keys), limits_for(prebuilt)
        command: Command = [program, "--seed", str(self.seed), "--result", "result.json"]
        command += ["--time-limit", str(prebuilt.limits.time_limit_s)]
        if parts:
            held = prebuilt.parts if self.checks.secret else self.checks.parts
            skipped = ",".join(part for part in held if part not in parts)
            command += ["--skip", skipped, "--progress", "progress.txt"]
        access = prebuilt.access(program, gpu=prebuilt.runtime == GPU)
        program.chmod(0o755)
        ended = run_limited(
            command, folder, limits, self.stop, tool_environment(), prebuilt.policy.sandbox, access
        )
        program.chmod(0o700)

        begun = read_small(folder / "progress.txt")
        reached = [part for part in parts if keys[f"CHECK:{part}"] == begun]
        mark = self.verdict_of(ended, folder, keys)
        remove_folder(folder)
        # The harness ends by printing what its file says.
        output = ended.output.rsplit(f"{prebuilt.exercise}: {mark.verdict} (", 1)[0].rstrip()
        output = "" if self.checks.secret else output.replace(f"{self.scratch}/", "")
        return next(iter(reached + parts), ""), replace(mark, output=output)

    def verdict_of(self, ended: Ended, folder: Path, keys: dict[str, str]) -> Mark:
        if ended.fault:
            return self.mark("inconclusive", "machine", ended.fault)
        if ended.limit:
            breach = limits_for(self.prebuilt).breach(ended.limit)
            return self.mark("fail", ended.limit, f"It {breach}.")
        if mark := self.reported(folder / "result.json", ended.status, keys):
            return mark
        if ended.status < 0:
            return self.mark("fail", "crash", f"It crashed: {signal.strsignal(-ended.status)}.")
        if os.path.lexists(folder / KEYS_FILE):
            return self.mark("inconclusive", "machine", "The checks' program did not start.")
        if ended.status == NoGpu.status and self.prebuilt.runtime == GPU:
            return self.mark("inconclusive", "gpu", "The GPU was not usable.")
        seen = f"It exited with status {ended.status}, which no check had decided."
        return self.mark("fail", "crash", seen)

    def reported(self, file: Path, status: int, keys: dict[str, str]) -> Mark | None:
        """The harness's verdict, if its file, its key and the exit status agree."""
        try:
            result = json.loads(read_small(file))
            verdict, check, seen, lesson = (
                str(result[name]) for name in ("verdict", "check", "seen", "lesson")
            )
            if (result["key"], status) != (keys[verdict], STATUSES[verdict]):
                return None
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        mark = replace(self.mark(verdict, check, seen), lesson=lesson)
        return without_secrets(mark, result.get("text") == "fixed") if self.checks.secret else mark


def run_program(
    prebuilt: PrebuiltExercise, scratch: Path, seed: int, stop: threading.Event
) -> Mark:
    """Runs every CHECK, the hidden ones in their own program, and makes one mark of them."""
    results: list[tuple[str, Mark]] = []
    for checks in prebuilt.checks:
        results += Runner(prebuilt, checks, scratch, seed, stop).run_parts()
        if results[-1][1].for_review:
            return results[-1][1]
    failed = {part: mark for part, mark in results if not mark.passed}
    if not prebuilt.parts or not failed:
        return replace(results[0][1], parts=dict.fromkeys(prebuilt.parts, True))
    return replace(
        next(iter(failed.values())),
        seen="\n".join(f"{part}: {mark.seen}" for part, mark in failed.items()),
        parts={part: part not in failed for part in prebuilt.parts},
        lessons={part: mark.lesson for part, mark in failed.items() if mark.lesson},
    )
