"""Compiles one answer, runs it, and turns what happened into a mark."""

import json
import os
import re
import shutil
import signal
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from synclab.course.kit import GPU, Kit, digest
from synclab.course.limits import MIB, Ended, Limits, run_limited, scratch_folder
from synclab.course.submissions import Submission, Unreadable
from synclab.course.verdicts import Mark
from synclab.errors import BadInput, NoGpu

BUILD = Limits(seconds=30)
RUN = Limits(seconds=40)  # The harness's own watchdog comes first.
RUN_ON_GPU = replace(RUN, memory_mib=4096)  # The driver's memory counts too.
TRIES = 3
RESULT_BYTES = 10_000
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "unsupported": 4}
PASS_SYMBOL = b"_ZN7harness4passEv"
PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")


def seed_of(student: str) -> int:
    """Short enough to type, and to survive a spreadsheet."""
    return int(digest(student), 16) % 10**9


@dataclass(frozen=True)
class Marker:
    kit: Kit
    seed: int
    stop: threading.Event
    user: int | None = None  # Whom the answer runs as, if not the caller.

    def mark(self, verdict: str, check: str, seen: str, output: str = "") -> Mark:
        return Mark(self.kit.exercise, self.kit.runtime, verdict, check, seen, output=output)

    def fingerprint(self, source: bytes) -> str:
        return digest(source, self.kit.version, self.kit.runtime, str(self.seed))

    def grade(self, submission: Submission, earlier: Mark | None = None) -> Mark:
        """Keeps the earlier mark if nothing that it depends on has changed."""
        try:
            source = submission.answer(self.kit.exercise)
        except Unreadable as error:
            return self.mark("unreadable", "file", str(error))
        if source is None:
            return self.mark("missing", "file", f"No {self.kit.exercise}.cpp was submitted.")
        settled = earlier and earlier.verdict != "inconclusive"
        if earlier and settled and earlier.fingerprint == self.fingerprint(source):
            return earlier
        return self.judge(source)

    def judge(self, source: bytes) -> Mark:
        with scratch_folder() as scratch:
            # A full disk would look like an answer that does not compile.
            if shutil.disk_usage(scratch).free < RUN.disk_mib * MIB:
                raise BadInput(f"{scratch.parent} is nearly full. Make room, or set TMPDIR.")
            mark = self.build(source, scratch) or self.run_until_conclusive(scratch)
        return replace(mark, fingerprint=self.fingerprint(source))

    def build(self, source: bytes, scratch: Path) -> Mark | None:
        """A mark if there is no program to run."""
        name = f"{self.kit.exercise}.cpp"
        if b"\0" in source:
            return self.mark("unreadable", "file", f"{name} is not plain text. Save it as UTF-8.")
        (scratch / name).write_bytes(source)
        for command in (
            [*self.kit.compile, "-fmax-errors=3", name, "-o", "answer.o"],
            [*self.kit.link, "answer.o", "-o", "program"],
        ):
            ended = run_limited(command, scratch, BUILD, self.stop)
            if not ended.well:
                return self.unbuilt(ended)
        if PASS_SYMBOL in (scratch / "answer.o").read_bytes():
            return self.mark("fail", "harness", "It calls the harness's own pass().")
        (scratch / "program").chmod(0o755)
        if not os.access(scratch / "program", os.X_OK):
            raise BadInput(f"programs may not run in {scratch.parent}. Set TMPDIR to another.")
        return None

    def unbuilt(self, ended: Ended) -> Mark:
        # The cache's path is the grader's business.
        output = re.sub(r"/[^\s:]*/synclab/[0-9a-f]{20}/", "", ended.output)
        if ended.limit:
            return self.mark("fail", "compile", f"The compiler {BUILD.breach(ended.limit)}.")
        undefined = sorted(set(re.findall(r"undefined reference to [`'](.+)'", output)))
        if undefined and all(re.fullmatch(r"cu(da)?[A-Z]\w+", name) for name in undefined):
            seen = f"The {self.kit.runtime} runtime does not have {', '.join(undefined)}."
            return self.mark("unsupported", "link", seen)
        return self.mark("fail", "compile", "It does not compile.", output)

    def run_until_conclusive(self, scratch: Path) -> Mark:
        if self.user is not None:
            os.chown(scratch, self.user, self.user)
        for _ in range(TRIES):
            mark = self.run(scratch)
            if mark.verdict != "inconclusive":
                return mark
        return replace(mark, seen=f"{mark.seen} It was tried {TRIES} times.")

    def run(self, scratch: Path) -> Mark:
        limits = RUN_ON_GPU if self.kit.runtime == GPU else RUN
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        result = f"result-{os.urandom(8).hex()}.json"  # A new name for each try.
        command = ["./program", "--seed", str(self.seed), "--result", result]
        ended = run_limited(command, scratch, limits, self.stop, environment, self.user)

        if ended.limit:
            return self.mark("fail", ended.limit, f"It {limits.breach(ended.limit)}.", ended.output)
        if mark := self.reported(scratch / result, ended):
            return mark
        if ended.status == NoGpu.status and self.kit.runtime == GPU:
            return self.mark("inconclusive", "gpu", "The GPU was not usable.", ended.output)
        seen = f"It exited with status {ended.status}, which no check had decided."
        if ended.status < 0:
            seen = f"It crashed: {signal.strsignal(-ended.status)}."
        return self.mark("fail", "crash", seen, ended.output)

    def reported(self, file: Path, ended: Ended) -> Mark | None:
        """The harness's verdict, if its file and the exit status agree."""
        try:
            if file.is_symlink() or not file.is_file() or file.stat().st_size > RESULT_BYTES:
                return None
            result = json.loads(file.read_text(encoding="utf-8", errors="replace"))
            verdict, check, seen, lesson = (
                str(result[key]) for key in ("verdict", "check", "seen", "lesson")
            )
            told = result["exercise"], result["runtime"], result["seed"], STATUSES[verdict]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        if told != (self.kit.exercise, self.kit.runtime, self.seed, ended.status):
            return None
        # The harness ends by printing what its file says.
        output = ended.output.rsplit(f"{self.kit.exercise}: {verdict} (", 1)[0].rstrip()
        return replace(self.mark(verdict, check, seen, output), lesson=lesson)
