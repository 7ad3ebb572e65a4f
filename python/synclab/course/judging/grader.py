"""Compiles one answer, runs it, and turns what happened into a mark."""

import json
import os
import re
import shutil
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from synclab.course.judging.marks import Mark
from synclab.course.judging.prebuilt import PrebuiltExercise
from synclab.course.submissions.includes import HOME
from synclab.course.submissions.places import Unreadable
from synclab.course.submissions.submission import Submission
from synclab.errors import BadInput, NoGpu
from synclab.gpuless.compiler import has_kernels
from synclab.gpuless.refusals import Unsupported, refuse_undefined
from synclab.toolchain.cache import digest
from synclab.toolchain.compilers import Command, Rejected
from synclab.toolchain.gpu import GPU
from synclab.toolchain.limits import MIB, Ended, Limits, run_limited, scratch_folder

BUILD = Limits(seconds=30)
RUN = Limits(seconds=40)  # The harness's own watchdog comes first.
RUN_ON_GPU = replace(RUN, memory_mib=4096)  # The driver's memory counts too.
TRIES = 3
RESULT_BYTES = 10_000
PART_FILE = "part.txt"  # Names the CHECK that began last, even if the program then crashed.
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "unsupported": 4}
PASS_SYMBOL = b"_ZN7harness4passEv"
PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
# An answer that is right on a GPU can fail these without one, where its kernels are far slower.
BEYOND_THE_MODEL = ("compile", "hangs", "time", "memory", "threads")


def seed_of(student: str) -> int:
    """Short enough to type, and to survive a spreadsheet."""
    return int(digest(student), 16) % 10**9


def read_small(file: Path) -> str:
    """Empty unless it is such a file as the harness writes."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > RESULT_BYTES:
        return ""
    return file.read_text(encoding="utf-8", errors="replace")


def with_order(on_gpu: Mark, order: Mark) -> Mark:
    """A run on a GPU shows only the races that happened, so a GPU-less one has its say too."""
    if on_gpu.for_review:
        return on_gpu
    too_much = order.verdict == "fail" and order.check in BEYOND_THE_MODEL
    if too_much or order.verdict == "unsupported":
        return replace(on_gpu, seen=f"{on_gpu.seen}\nIt was not checked for order. {order.seen}")
    parts = {name: ok and order.parts.get(name, ok) for name, ok in on_gpu.parts.items()}
    decides = order if on_gpu.passed or order.verdict == "fail" else on_gpu
    return replace(decides, runtime=on_gpu.runtime, parts={} if decides.for_review else parts)


@dataclass(frozen=True)
class Grader:
    prebuilt: PrebuiltExercise
    seed: int
    stop: threading.Event
    user: int | None = None  # Whom the answer runs as, if not the caller.
    helpers: dict[str, bytes] = field(default_factory=dict)  # The student's headers, by path.

    def mark(self, verdict: str, check: str, seen: str, output: str = "") -> Mark:
        return Mark(
            self.prebuilt.exercise, self.prebuilt.runtime, verdict, check, seen, output=output
        )

    def fingerprint(self, source: bytes) -> str:
        helpers = (digest(path, text) for path, text in self.helpers.items())
        return digest(
            source, self.prebuilt.version, self.prebuilt.runtime, str(self.seed), *helpers
        )

    def grade(self, submission: Submission, earlier: Mark | None = None) -> Mark:
        """Keeps the earlier mark if nothing that it depends on has changed."""
        try:
            source = submission.answer(self.prebuilt.exercise)
        except Unreadable as error:
            return self.mark("unreadable", "file", str(error))
        if source is None:
            seen = f"No {self.prebuilt.exercise}.cpp or .cu was submitted."
            if others := submission.unmatched():
                seen += f" Is it under another name, such as {others[0]}?"
            return self.mark("missing", "file", seen)
        grader = replace(self, helpers=submission.helpers.get(self.prebuilt.exercise, {}))
        settled = earlier and earlier.verdict != "inconclusive"
        if earlier and settled and earlier.fingerprint == grader.fingerprint(source):
            return earlier
        name = submission.found[self.prebuilt.exercise][source]
        return grader.judge(source, ".cu" if name.lower().endswith(".cu") else ".cpp")

    def judge(self, source: bytes, suffix: str = ".cpp") -> Mark:
        for _ in range(TRIES):
            with scratch_folder() as scratch:
                # A full disk would look like an answer that does not compile.
                if shutil.disk_usage(scratch).free < RUN.disk_mib * MIB:
                    raise BadInput(f"{scratch.parent} is nearly full. Make room, or set TMPDIR.")
                unbuilt = self.build(source, scratch, suffix)
                mark = unbuilt or self.run_every_part(scratch)
            if not unbuilt or unbuilt.verdict != "inconclusive":
                break
        if self.prebuilt.order and not unbuilt:
            mark = with_order(
                mark, replace(self, prebuilt=self.prebuilt.order).judge(source, suffix)
            )
        home = HOME.format(self.prebuilt.exercise) + "/"  # That folder is the grader's business.
        seen, output = mark.seen.replace(home, ""), mark.output.replace(home, "")
        return replace(mark, seen=seen, output=output, fingerprint=self.fingerprint(source))

    def write_helpers(self, scratch: Path) -> Path:
        """Returns the answer's folder. The checks' own headers are never the student's copies."""
        if not self.helpers:
            return Path()
        home, checks = (
            Path(HOME.format(self.prebuilt.exercise)),
            Path(self.prebuilt.link[-1]).parent,
        )
        (scratch / home).mkdir(parents=True)
        for path, text in self.helpers.items():
            if Path(path).is_relative_to(home) and (checks / Path(path).relative_to(home)).exists():
                continue
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):  # x and x/y.h
                (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                (scratch / path).write_bytes(text)
        return home

    def build(self, source: bytes, scratch: Path, suffix: str = ".cpp") -> Mark | None:
        """A mark if there is no program to run."""
        name = Path(self.prebuilt.exercise + suffix)
        if b"\0" in source:
            return self.mark("unreadable", "file", f"{name} is not plain text. Save it as UTF-8.")
        home = self.write_helpers(scratch)
        (scratch / home / name).write_bytes(source)
        own: Command = ["-I", home] if self.helpers else []
        nvcc = self.prebuilt.nvcc and self.prebuilt.nvcc + own
        prebuilt = replace(self.prebuilt, compile=self.prebuilt.compile + own, nvcc=nvcc)
        kernels = has_kernels(file.read_bytes() for file in scratch.rglob("*") if file.is_file())
        steps: list[Ended] = []

        def run(command: Command) -> None:
            steps.append(run_limited(command, scratch, BUILD, self.stop))
            if not steps[-1].well:  # What a hindered compiler says must not decide anything.
                raise Rejected("" if steps[-1].fault else steps[-1].output)

        try:
            prebuilt.compile_source(home / name, kernels, scratch / "answer.o", run)
            prebuilt.link_answer(Path("answer.o"), Path("program"), run)
        except Unsupported as error:
            return self.mark("unsupported", "link", str(error).replace(f"{scratch}/", ""))
        except Rejected:
            return self.unbuilt(steps[-1])
        if PASS_SYMBOL in (scratch / "answer.o").read_bytes():
            return self.mark("fail", "harness", "It calls the harness's own pass().")
        (scratch / "program").chmod(0o755)
        if not os.access(scratch / "program", os.X_OK):
            raise BadInput(f"programs may not run in {scratch.parent}. Set TMPDIR to another.")
        return None

    def unbuilt(self, ended: Ended) -> Mark:
        if ended.fault:
            return self.mark("inconclusive", "machine", ended.fault)
        if ended.limit:
            return self.mark("fail", "compile", f"The compiler {BUILD.breach(ended.limit)}.")
        try:
            refuse_undefined(ended.output)
        except Unsupported as error:
            seen = f"The {self.prebuilt.runtime} runtime does not have {error.what}."
            return self.mark("unsupported", "link", seen)
        # The cache's path is the grader's business.
        output = re.sub(r"/[^\s:]*/synclab(/[0-9a-f]{20}|-\w{8})/", "", ended.output)
        return self.mark("fail", "compile", "It does not compile.", output)

    def run_every_part(self, scratch: Path) -> Mark:
        """A failure ends the program, so it is started again at the next CHECK."""
        left = list(self.prebuilt.parts)
        mark = self.run_until_conclusive(scratch)
        passed = dict.fromkeys(left, True)
        failures: list[Mark] = []
        lessons: dict[str, str] = {}
        while left and mark.verdict == "fail":
            begun = re.findall(r"\w+", read_small(scratch / PART_FILE))
            part = begun[0] if begun and begun[0] in left else left[0]
            passed[part] = False
            lessons |= {part: mark.lesson} if mark.lesson else {}
            failures.append(replace(mark, seen=f"{part}: {mark.seen}"))
            if left := left[left.index(part) + 1 :]:
                mark = self.run_until_conclusive(scratch, left[0])
        if mark.for_review:
            return mark
        if failures:
            mark = replace(failures[0], seen="\n".join(failure.seen for failure in failures))
        return replace(mark, parts=passed, lessons=lessons)

    def run_until_conclusive(self, scratch: Path, first_part: str = "") -> Mark:
        if self.user is not None:
            os.chown(scratch, self.user, self.user)
        for _ in range(TRIES):
            mark = self.run(scratch, first_part)
            if mark.verdict != "inconclusive":
                return mark
        return replace(mark, seen=f"{mark.seen} It was tried {TRIES} times.")

    def run(self, scratch: Path, first_part: str = "") -> Mark:
        limits = RUN_ON_GPU if self.prebuilt.runtime == GPU else RUN
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        result = f"result-{os.urandom(8).hex()}.json"  # A new name for each try.
        command = ["./program", "--seed", str(self.seed), "--result", result]
        if self.prebuilt.parts:
            command += ["--from", first_part or self.prebuilt.parts[0], "--progress", PART_FILE]
        ended = run_limited(command, scratch, limits, self.stop, environment, self.user)

        if ended.fault:
            return self.mark("inconclusive", "machine", ended.fault, ended.output)
        if ended.limit:
            return self.mark("fail", ended.limit, f"It {limits.breach(ended.limit)}.", ended.output)
        if mark := self.reported(scratch / result, ended):
            return mark
        if ended.status == NoGpu.status and self.prebuilt.runtime == GPU:
            return self.mark("inconclusive", "gpu", "The GPU was not usable.", ended.output)
        seen = f"It exited with status {ended.status}, which no check had decided."
        if ended.status < 0:
            seen = f"It crashed: {signal.strsignal(-ended.status)}."
        return self.mark("fail", "crash", seen, ended.output)

    def reported(self, file: Path, ended: Ended) -> Mark | None:
        """The harness's verdict, if its file and the exit status agree."""
        try:
            result = json.loads(read_small(file))
            verdict, check, seen, lesson = (
                str(result[key]) for key in ("verdict", "check", "seen", "lesson")
            )
            told = result["exercise"], result["runtime"], result["seed"], STATUSES[verdict]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None
        if told != (self.prebuilt.exercise, self.prebuilt.runtime, self.seed, ended.status):
            return None
        # The harness ends by printing what its file says.
        output = ended.output.rsplit(f"{self.prebuilt.exercise}: {verdict} (", 1)[0].rstrip()
        return replace(self.mark(verdict, check, seen, output), lesson=lesson)
